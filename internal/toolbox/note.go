package toolbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/notes"
	"miniagentic/tool"
)

type noteArgs struct {
	Content  string `json:"content,omitempty"`
	Category string `json:"category,omitempty"`
}

// Note returns the tool that records and recalls notes.
func Note(store *notes.Store) tool.Tool {
	return tool.New("note", "Save a fact for later sessions. Without content, recall them.", tool.Remembers,
		func(ctx context.Context, args noteArgs) (tool.Result, error) {
			if strings.TrimSpace(args.Content) == "" {
				return recallNotes(store, strings.TrimSpace(args.Category), tool.ScopeOf(ctx).Limit)
			}
			if err := store.Add(args.Category, args.Content); err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Text: "Noted."}, nil
		})
}

func recallNotes(store *notes.Store, category string, limit int) (tool.Result, error) {
	all, err := store.List()
	if len(all) == 0 {
		return tool.Result{Text: "No notes yet."}, err
	}
	var remarks string
	if err != nil {
		remarks = fmt.Sprintf("\n[%.*s]", limit/4, err)
	}
	// A guessed category that matches nothing must not look like an empty memory.
	inCategory := slices.DeleteFunc(slices.Clone(all), func(n notes.Note) bool { return !strings.EqualFold(n.Category, category) })
	if len(inCategory) > 0 {
		all = inCategory
	}
	const more = "\n[%d more did not fit; give a category to see fewer]"
	text, omitted := notes.Newest(all, limit-len(remarks)-len(fmt.Sprintf(more, len(all))))
	if omitted > 0 {
		remarks += fmt.Sprintf(more, omitted)
	}
	return tool.Result{Text: strings.TrimSpace(text + remarks)}, nil
}

package steer

import (
	"context"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/llm"
)

// clarify settles what the wording of a request has left open. People have more
// ways to say a thing than any list holds, so it goes by the code, and by the model.
func (t *task) clarify(ctx context.Context) error {
	if len(t.request.Parts) == 1 && !t.request.Question && !t.turn.Info().Tools && t.canEdit() {
		if err := t.askWhatIsMeant(ctx, &t.request.Parts[0]); err != nil {
			return err
		}
	}
	for i := range t.request.Parts {
		part := &t.request.Parts[i]
		for _, name := range part.MayBeNew {
			if part.New == "" && !part.ChangesTests && t.isUnknown(ctx, name) {
				part.New = name
			}
		}
	}
	return nil
}

func (t *task) askWhatIsMeant(ctx context.Context, part *intent.Part) error {
	if !t.request.Unclear && !part.MayRename() {
		return nil
	}
	suspects := t.files().Find(ctx, *part, "", nil).Suspects
	from, to := t.namesOfRename(ctx, *part, suspects)
	if len(suspects) == 0 || !t.request.Unclear && to == "" {
		return nil
	}
	req := llm.Request{Messages: []llm.Message{llm.UserText(kindQuestion(part.Text))}}
	reply, err := t.turn.Ask(ctx, req, func(text string) bool { return len(text) >= len("feature") })
	switch reply = strings.ToLower(strings.Trim(reply, " \n*`\"")); {
	case strings.HasPrefix(reply, "renam") && to != "":
		part.Kind, part.From, part.To = intent.Rename, from, to
	case !t.request.Unclear:
	case strings.HasPrefix(reply, "bug"):
		t.request.Clarify(intent.Fix)
	case strings.HasPrefix(reply, "feature"):
		t.request.Clarify(intent.Change)
	}
	return err
}

// namesOfRename returns the one definition that a part speaks of, and its one name
// that the code lacks. Both are empty unless the part could ask to turn one into the other.
func (t *task) namesOfRename(ctx context.Context, part intent.Part, suspects []locate.Suspect) (from, to string) {
	if !part.MayRename() {
		return "", ""
	}
	unknown := slices.DeleteFunc(slices.Clone(part.Names), func(name string) bool { return !t.isUnknown(ctx, name) })
	for _, words := range [][]string{part.Names, intent.Identifiers(part.Text)} {
		spokenOf := slices.DeleteFunc(slices.Clone(suspects), func(s locate.Suspect) bool { return !slices.Contains(words, s.Name) })
		if len(spokenOf) == 1 && len(unknown) == 1 {
			return spokenOf[0].Name, unknown[0]
		}
	}
	return "", ""
}

// isUnknown reports whether a name occurs nowhere in the code, tests aside.
func (t *task) isUnknown(ctx context.Context, name string) bool {
	isOwnCode := func(path string) bool { return locate.IsSource(path) && !code.IsTest(path) }
	return len(t.files().Mentioning(ctx, isOwnCode, name)) == 0
}

package steer

import (
	"context"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/llm"
)

// clarify settles what the wording of a request has left open.
func (t *task) clarify(ctx context.Context) error {
	if t.request.Unclear && !t.turn.Info().Tools && t.canEdit() && len(t.files().Find(ctx, t.request.Parts[0], "", nil).Suspects) > 0 {
		kind, err := t.askKind(ctx, t.request.Parts[0].Text)
		if err != nil {
			return err
		}
		t.request.Clarify(kind)
	}
	for i := range t.request.Parts {
		part := &t.request.Parts[i]
		for _, name := range part.MayBeNew {
			isOwnCode := func(path string) bool { return locate.IsSource(path) && !code.IsTest(path) }
			if part.New == "" && !part.ChangesTests && len(t.files().Mentioning(ctx, isOwnCode, name)) == 0 {
				part.New = name
			}
		}
	}
	return nil
}

// askKind has the model say what a request is, which takes it about a second.
func (t *task) askKind(ctx context.Context, request string) (intent.Kind, error) {
	req := llm.Request{Messages: []llm.Message{llm.UserText(kindQuestion(request))}}
	reply, err := t.turn.Ask(ctx, req, func(text string) bool { return len(text) >= len("feature") })
	switch reply = strings.ToLower(strings.Trim(reply, " \n*`\"")); {
	case strings.HasPrefix(reply, "bug"):
		return intent.Fix, err
	case strings.HasPrefix(reply, "feature"):
		return intent.Change, err
	}
	return intent.Other, err
}

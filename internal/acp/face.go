package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic"
	"miniagentic/internal/console"
)

// option is a button. Its id is the answer that a user would type at the terminal.
func option(answer, name string) sdk.PermissionOption {
	kind := sdk.PermissionOptionKindAllowOnce
	switch console.Decide(answer) {
	case miniagentic.Always:
		kind = sdk.PermissionOptionKindAllowAlways
	case miniagentic.Deny:
		kind = sdk.PermissionOptionKindRejectOnce
	}
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(answer), Name: name, Kind: kind}
}

func (s *session) Approve(ctx context.Context, approval miniagentic.Approval, question console.Question) (miniagentic.Decision, error) {
	// The plain yes comes first, since some editors take the first option of a kind.
	options := []sdk.PermissionOption{option("y", question.Verb)}
	for _, answer := range question.Answers {
		options = append(options, option(answer.Key, question.Verb+" ("+answer.Meaning+")"))
	}
	text := fenced("", question.Subject) + "\n" + question.Warning
	return s.request(ctx, sdk.ToolCallId(approval.CallID), question.Verb+" "+approval.Subject, text, options...)
}

func (s *session) Confirm(ctx context.Context, question string) bool {
	decision, _ := s.request(ctx, "", "Set up the local model", fenced("", question), option("y", "Yes")) // a failure is a no
	s.declinedSetup = decision != miniagentic.Once
	return !s.declinedSetup
}

// request asks the user about a call. The protocol has no other questions, so
// one without a call is shown as a call of its own, named label.
func (s *session) request(ctx context.Context, call sdk.ToolCallId, label, text string, options ...sdk.PermissionOption) (miniagentic.Decision, error) {
	id := cmp.Or(call, newCallID())
	if call == "" {
		s.out.send(sdk.StartToolCall(id, title(label)))
	}
	options = append(options, option("n", "Refuse"))
	s.out.flush()
	response, err := s.srv.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, Options: options, ToolCall: sdk.ToolCallUpdate{
		ToolCallId: id,
		Status:     sdk.PatchSet(sdk.ToolCallStatusPending),
		Content:    sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}),
	}})

	decision := miniagentic.Deny
	switch chosen := response.Outcome.Selected; {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err != nil:
		err = fmt.Errorf("the editor could not ask the user: %w", err)
	case response.Outcome.Cancelled != nil:
		s.cancel() // session/cancel may be behind this answer, and the model must not go on meanwhile
	case chosen != nil && slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == chosen.OptionId }):
		decision = console.Decide(string(chosen.OptionId))
	}
	if call == "" {
		s.out.send(sdk.UpdateToolCall(id, finished(decision == miniagentic.Deny)))
	} else if decision != miniagentic.Deny {
		s.out.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
	return decision, err
}

func newCallID() sdk.ToolCallId { return sdk.ToolCallId(rand.Text()) }

func (s *session) Notify(text string) { s.view.aside("", text) }

func (s *session) Progress(label string, percent, megabytes int) {
	s.view.progress(fmt.Sprintf("%s: %d%% of %d MB", label, percent, megabytes))
}

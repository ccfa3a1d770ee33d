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
func option(answer, name string, kind sdk.PermissionOptionKind) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(answer), Name: name, Kind: kind}
}

func once(name string) sdk.PermissionOption {
	return option("y", name, sdk.PermissionOptionKindAllowOnce)
}

func always(name string) sdk.PermissionOption {
	return option("a", name, sdk.PermissionOptionKindAllowAlways)
}

func (s *session) Approve(ctx context.Context, approval miniagentic.Approval) (miniagentic.Decision, error) {
	warning, options := "Sandbox: "+approval.Sandbox+".", []sdk.PermissionOption{once("Run"), always("Always run this here")}
	switch {
	case approval.Kind == miniagentic.SendSecret:
		warning, options = "This file is secret, and the model is hosted.", []sdk.PermissionOption{once("Send"), always("Always send it from here")}
	case approval.Kind == miniagentic.StartServers:
		warning, options = "These servers run outside the sandbox.", []sdk.PermissionOption{once("Start"), always("Always, until the file changes")}
	case approval.Kind != miniagentic.RunCommand:
		warning = "This tool is not sandboxed."
	case approval.Network:
		warning, options = warning+" **It asks for the network.**", []sdk.PermissionOption{once("Run with the network")}
	default:
		options = append(options, option("w", "Run with the network", sdk.PermissionOptionKindAllowOnce))
	}
	text := fenced("", console.Word(approval).Subject) + "\n" + warning
	return s.request(ctx, sdk.ToolCallId(approval.CallID), options[0].Name+" "+approval.Subject, text, options...)
}

func (s *session) Confirm(ctx context.Context, question string) bool {
	decision, _ := s.request(ctx, "", "Set up the local model", fenced("", question), once("Yes")) // a failure is a no
	return decision == miniagentic.Once
}

// request asks the user about a call. The protocol has no other questions, so
// one without a call is shown as a call of its own, named label.
func (s *session) request(ctx context.Context, call sdk.ToolCallId, label, text string, options ...sdk.PermissionOption) (miniagentic.Decision, error) {
	id := cmp.Or(call, newCallID())
	if call == "" {
		s.out.send(sdk.StartToolCall(id, title(label)))
	}
	options = append(options, option("n", "Refuse", sdk.PermissionOptionKindRejectOnce))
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

func (s *session) Progress(label string, done, total int64) {
	if total > 0 {
		s.view.progress(fmt.Sprintf("%s: %d%% of %d MB", label, min(done, total)*100/total, total/1e6))
	}
}

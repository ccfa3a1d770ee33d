package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/llm"
	"miniagentic/tool"
)

// session is one conversation of the editor's, and the face of its console.
type session struct {
	*console.Console
	srv *server
	id  sdk.SessionId
	// cwd is the workspace as the editor spells it, links unresolved.
	cwd   string
	out   outbox
	alive context.Context
	end   context.CancelFunc

	// busy is held while the agent is in use, and guards the rest.
	busy   sync.Mutex
	cancel context.CancelFunc
	view   *view
	// declinedSetup is true once the user has said no to a first run.
	declinedSetup bool
}

func (s *session) write(update sdk.SessionUpdate) {
	// Not the prompt's context: a cancelled prompt still reports how its calls ended.
	if s.srv.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update}) != nil {
		s.srv.stop()
	}
}

func (s *session) close() error {
	s.end()
	s.busy.Lock()
	defer s.busy.Unlock()
	return s.Agent.Close()
}

// handle sees a prompt through, once the one before it has wound down.
func (s *session) handle(ctx context.Context, p prompt) (sdk.StopReason, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	if s.alive.Err() != nil || ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	ctx, s.cancel = context.WithCancel(ctx)
	defer s.cancel()
	defer context.AfterFunc(s.alive, s.cancel)()
	s.view = newView(&s.out, s.cwd)
	defer s.view.end()

	reason, err := sdk.StopReasonEndTurn, error(nil)
	if p.isCommand(s.cwd) {
		s.execute(ctx, p.text)
	} else {
		reason, err = s.ask(ctx, p)
	}
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	return reason, err
}

func (s *session) ask(ctx context.Context, p prompt) (sdk.StopReason, error) {
	reason, before := sdk.StopReasonEndTurn, len(s.Agent.History())
	s.declinedSetup = false
	for event, err := range s.Ask(ctx, p.text, p.images...) {
		switch {
		case err == nil:
		case s.declinedSetup && ctx.Err() == nil: // the error's advice is for the command line
			s.Notify("There is no model yet. Send the prompt again to be asked again, or add --provider and --model to the agent's arguments.")
			return reason, nil
		case llm.IsKind(err, llm.Declined) && len(s.Agent.History()) == before:
			s.Notify(err.Error())
			return sdk.StopReasonRefusal, nil // which also tells the editor that the prompt was dropped
		default:
			return "", err
		}
		s.view.event(event)
		if result, ok := event.(agent.Result); ok && result.Stop != agent.StopAnswer {
			s.Notify(console.DescribeStop(result.Stop))
			reason = sdk.StopReasonMaxTurnRequests
		} else if result.Cut {
			reason = sdk.StopReasonMaxTokens
		}
	}
	if info, err := s.Agent.Model(ctx); err == nil && info.Window > 0 {
		_, used := s.Agent.Usage()
		s.out.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Used: int64(used), Size: int64(info.Window)}})
	}
	return reason, nil
}

// editorCommands leaves out what editors do themselves: browsing files, and
// changing the session or its folder.
var editorCommands = []string{"undo", "redo", "diff", "recover", "unlock", "jobs", "model", "cloud", "tools", "skills", "mcp", "config", "stats", "export", "compact", "notes"}

func (s *session) advertise() {
	var offered []sdk.AvailableCommand
	for _, command := range console.Commands() {
		if !slices.Contains(editorCommands, command.Name) {
			continue
		}
		entry := sdk.AvailableCommand{Name: command.Name, Description: command.Help}
		if command.Args != "" {
			entry.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.Args}}
		}
		offered = append(offered, entry)
	}
	s.out.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

const maxCommandOutput = 1 << 20

func (s *session) execute(ctx context.Context, line string) {
	name := strings.ToLower(strings.Fields(line)[0][1:])
	if !slices.Contains(editorCommands, name) {
		s.Notify("In an editor, the commands are /" + strings.Join(editorCommands, " /"))
		return
	}
	var printed strings.Builder
	language := ""
	if err := s.Execute(ctx, line, &printed); err != nil && ctx.Err() == nil {
		fmt.Fprintln(&printed, "Error:", err)
	} else if name == "diff" {
		language = "diff"
	}
	if printed.Len() > 0 {
		s.view.aside(language, tool.Clip(printed.String(), maxCommandOutput))
	}
}

// replay shows the conversation so far as if it were happening.
func (s *session) replay() error {
	if !s.busy.TryLock() {
		return errors.New("the session is working on a prompt; cancel that first")
	}
	defer s.busy.Unlock()
	v := newView(&s.out, s.cwd)
	defer v.end()
	for _, message := range s.Agent.History() {
		switch text := s.Mask(message.Text()); {
		case message.IsRequest():
			v.end()
			s.out.send(sdk.UpdateUserMessageText(text))
			for _, image := range message.Images() {
				s.out.send(sdk.UpdateUserMessage(imageBlock(image)))
			}
		case message.Role == llm.Assistant:
			v.event(agent.Thinking{Text: s.Mask(message.Thinking())})
			v.event(agent.Text{Text: text})
			v.event(agent.Continued{})
			for _, call := range message.Calls() {
				v.event(agent.ToolCall{ID: call.ID, Name: call.Name, Args: []byte(s.Mask(call.Args))})
			}
		case message.Role == llm.Tool:
			result := tool.Result{Text: text, Images: message.Images(), Failed: message.Result.Failed}
			v.event(agent.ToolResult{ID: message.Result.CallID, Name: message.Result.Name, Result: result})
		}
	}
	return nil
}

func imageBlock(image llm.Image) sdk.ContentBlock {
	return sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)
}

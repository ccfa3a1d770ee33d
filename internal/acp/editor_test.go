package acp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic/internal/config"
	"miniagentic/internal/home"
	"miniagentic/llm/llmtest"
)

// editor is a client that writes down what it is shown.
type editor struct {
	sdk.Client // the methods that the agent never calls
	*sdk.ClientSideConnection
	t        testing.TB
	dir      string
	model    *llmtest.Model
	sources  config.Sources
	hangUp   func() error
	id       sdk.SessionId
	commands chan []sdk.AvailableCommand

	mu      sync.Mutex
	updates []sdk.SessionUpdate
	asked   []sdk.RequestPermissionRequest
	// answer picks an option's id, or "" to cancel.
	answer func(context.Context) string
	// seen, if set, hears each update as a line of the transcript.
	seen func(line string)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	rest := fmt.Sprint(got)
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%.200q is missing, or out of order, in:\n%.3000s", want, fmt.Sprint(got))
		}
	}
}

// start opens a session on a scripted Ollama.
func start(t testing.TB, steps ...llmtest.Step) *editor {
	model := llmtest.Script(steps...)
	e := connect(t, model, ollama(model))
	e.open()
	return e
}

func ollama(model *llmtest.Model) http.Handler {
	capabilities := []string{"completion", "tools", "thinking", "vision"}
	return llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b", Capabilities: capabilities}, {Name: "other:1b"}}})
}

func connect(t testing.TB, model *llmtest.Model, host http.Handler) *editor {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts use POSIX commands")
	}
	state := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("MINIAGENTIC_HOME", state)
	server := httptest.NewServer(host)
	t.Cleanup(server.Close)
	e := &editor{t: t, dir: t.TempDir(), model: model, commands: make(chan []sdk.AvailableCommand, 10)}
	e.sources = config.Sources{Dirs: home.In(state), Getenv: func(string) string { return "" }, Flags: map[string]string{"host": server.URL, "sandbox": "none"}}
	e.answerWith("n")
	e.launch()
	return e
}

// launch starts an agent, as a new process would be.
func (e *editor) launch() {
	agentIn, editorOut := io.Pipe()
	editorIn, agentOut := io.Pipe()
	done := make(chan error)
	go func() { done <- Serve(context.Background(), e.sources, agentIn, agentOut, io.Discard) }()
	hangUp := sync.OnceValue(func() error {
		editorOut.Close()
		defer agentOut.Close()
		return <-done
	})
	e.t.Cleanup(func() { check(e.t, hangUp()) })
	e.hangUp, e.ClientSideConnection = hangUp, sdk.NewClientSideConnection(e, editorOut, editorIn)
	_, err := e.Initialize(e.t.Context(), sdk.InitializeRequest{ProtocolVersion: 1})
	check(e.t, err)
}

func (e *editor) open(servers ...sdk.McpServer) []sdk.AvailableCommand {
	response, err := e.NewSession(e.t.Context(), sdk.NewSessionRequest{Cwd: e.dir, McpServers: servers})
	check(e.t, err)
	e.id = response.SessionId
	return <-e.commands
}

func (e *editor) load(id sdk.SessionId) error {
	_, err := e.LoadSession(e.t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: e.dir})
	return err
}

func (e *editor) send(blocks ...sdk.ContentBlock) (sdk.StopReason, error) {
	response, err := e.Prompt(e.t.Context(), sdk.PromptRequest{SessionId: e.id, Prompt: blocks})
	return response.StopReason, err
}

// say sends a prompt that must stop for the given reason, and returns the transcript since the last.
func (e *editor) say(text string, want sdk.StopReason) string {
	e.t.Helper()
	if got, err := e.send(sdk.TextBlock(text)); got != want || err != nil {
		e.t.Errorf("%q stopped with %q, %v; want %q", text, got, err, want)
	}
	return e.transcript()
}

func (e *editor) cancel() {
	_ = e.Cancel(context.Background(), sdk.CancelNotification{SessionId: e.id}) // say notices
}

func (e *editor) answerWith(answers ...string) {
	e.onQuestion(func(context.Context) string {
		answer := answers[0]
		answers = answers[min(1, len(answers)-1):]
		return answer
	})
}

func (e *editor) onQuestion(answer func(context.Context) string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer = answer
}

// on calls f, once, when an update that holds text arrives.
func (e *editor) on(text string, f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f = sync.OnceFunc(f)
	e.seen = func(line string) {
		if strings.Contains(line, text) {
			go f()
		}
	}
}

func (e *editor) write(name, content string) {
	check(e.t, os.WriteFile(filepath.Join(e.dir, name), []byte(content), 0o644))
}

func (e *editor) read(name string) string {
	data, err := os.ReadFile(filepath.Join(e.dir, name))
	if err != nil {
		return "absent"
	}
	return string(data)
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if n.Update.AvailableCommandsUpdate != nil {
		e.commands <- n.Update.AvailableCommandsUpdate.AvailableCommands
		return nil
	}
	e.updates = append(e.updates, n.Update)
	if e.seen != nil {
		e.seen(describe(n.Update))
	}
	return nil
}

func (e *editor) RequestPermission(ctx context.Context, req sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	e.mu.Lock()
	e.asked = append(e.asked, req)
	answer := e.answer
	e.mu.Unlock()
	if id := answer(ctx); id != "" {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(id))}, nil
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

// questions returns each permission request so far, as its text and its options' ids.
func (e *editor) questions() (all []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, req := range e.asked {
		content, _ := req.ToolCall.Content.Value()
		text := []byte(describeContent(content) + " ")
		for _, option := range req.Options {
			text = append(text, option.OptionId...)
		}
		all = append(all, string(text))
	}
	return all
}

func (e *editor) transcript() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var lines []string
	for i, update := range e.updates {
		line := describe(update)
		if i > 0 && update.AgentMessageChunk != nil && e.updates[i-1].AgentMessageChunk != nil {
			lines[len(lines)-1] += strings.TrimPrefix(line, "agent: ")
		} else {
			lines = append(lines, line)
		}
	}
	e.updates = nil
	return strings.ReplaceAll(strings.Join(slices.Concat(lines, []string{""}), "\n"), e.dir, "$WORK")
}

func describe(u sdk.SessionUpdate) string {
	switch {
	case u.UserMessageChunk != nil:
		return "user: " + describeBlock(u.UserMessageChunk.Content)
	case u.AgentMessageChunk != nil:
		return "agent: " + describeBlock(u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil:
		return "thought: " + describeBlock(u.AgentThoughtChunk.Content)
	case u.ToolCall != nil:
		return fmt.Sprintf("call(%s): %s%s", u.ToolCall.Kind, u.ToolCall.Title, describeLocations(u.ToolCall.Locations))
	case u.ToolCallUpdate != nil:
		status, _ := u.ToolCallUpdate.Status.Value()
		content, _ := u.ToolCallUpdate.Content.Value()
		locations, _ := u.ToolCallUpdate.Locations.Value()
		return fmt.Sprintf("update(%s): %s%s", status, describeContent(content), describeLocations(locations))
	case u.UsageUpdate != nil:
		return fmt.Sprint("window: ", u.UsageUpdate.Size)
	}
	return "unexpected"
}

func describeLocations(locations []sdk.ToolCallLocation) (text string) {
	for _, location := range locations {
		if text += " at " + location.Path; location.Line != nil {
			text += fmt.Sprint(":", *location.Line)
		}
	}
	return text
}

func describeContent(content []sdk.ToolCallContent) (text string) {
	for _, c := range content {
		switch {
		case c.Diff == nil:
			text += describeBlock(c.Content.Content)
		case c.Diff.OldText == nil:
			text += fmt.Sprintf("%s new %q", c.Diff.Path, c.Diff.NewText)
		default:
			text += fmt.Sprintf("%s %q to %q", c.Diff.Path, *c.Diff.OldText, c.Diff.NewText)
		}
	}
	return text
}

func describeBlock(block sdk.ContentBlock) string {
	if block.Image != nil {
		return block.Image.MimeType
	}
	return block.Text.Text
}

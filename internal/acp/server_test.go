package acp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

const (
	ended     = sdk.StopReasonEndTurn
	cancelled = sdk.StopReasonCancelled
)

func run(command string) llmtest.Step {
	return llmtest.Call("run", fmt.Sprintf(`{"command": %q}`, command))
}

func TestATaskIsShownUndoneAndLoaded(t *testing.T) {
	e := start(t,
		llmtest.Step{Thinking: "Look first.", Text: "Reading."}.And("read", `{"path": "a.txt"}`).And("grep", `{"pattern": "two"}`),
		llmtest.Call("edit", `{"path": "a.txt", "old": "two", "new": "2"}`).And("write", `{"path": "b.txt", "content": "b\n"}`),
		llmtest.Call("teleport", `{}`).And("read", `{"path": "../outside"}`),
		run("cat a.txt"),
		llmtest.Say("Done\x1b[2J."),
		llmtest.Say("Still here."),
	)
	e.write("a.txt", "one\ntwo\n")
	e.answerWith("y")
	contains(t, e.say("Change it", ended),
		"thought: Look first.\nagent: Reading.\ncall(read): read a.txt at $WORK/a.txt\ncall(search): grep two\n",
		"update(completed): ```\n1|one", "update(completed): ```\na.txt:2:two",
		`call(edit): edit a.txt`, `update(completed): $WORK/a.txt "one\ntwo\n" to "one\n2\n" at $WORK/a.txt:1`,
		`update(completed): $WORK/b.txt new "b\n"`,
		"call(other): teleport\nupdate(failed)", "update(failed): ```\noutside the workspace\n```",
		"call(execute): run cat a.txt\nupdate(in_progress)", "update(completed): ```\nexit_code=0 sandbox=none\none\n2\n```",
		"agent: Done.\nwindow: 32768")

	contains(t, e.say("/diff", ended), "```diff\n", "-two\n+2\n")
	contains(t, e.say("/undo", ended), "Undid: Change it")
	contains(t, e.read("a.txt")+e.read("b.txt"), "one\ntwo\nabsent")
	contains(t, e.say("/redo", ended), "Redid: Change it")

	check(t, e.hangUp())
	e.launch()
	list, err := e.ListSessions(t.Context(), sdk.ListSessionsRequest{Cwd: &e.dir})
	if err != nil || len(list.Sessions) != 1 || list.Sessions[0].SessionId != e.id || *list.Sessions[0].Title != "Change it" {
		t.Fatalf("listed %+v, %v", list, err)
	}
	contains(t, e.load(e.id[:4]), "no open session")
	for range 2 { // from the disk, then from memory
		check(t, e.load(e.id))
		replayed := e.transcript()
		contains(t, replayed, "user: Change it\nthought: Look first.\nagent: Reading.\ncall(read)", "call(execute): run cat a.txt\nupdate(completed)", "agent: Done.")
		if strings.Contains(replayed, "Files in the workspace") {
			t.Errorf("reminders were replayed:\n%s", replayed)
		}
	}
	e.say("And now?", ended)
	contains(t, e.model.Requests()[5].Messages[0].Text(), "Change it")
}

func TestCommandPermissions(t *testing.T) {
	networked := llmtest.Call("run", `{"command": "touch net", "network": true}`)
	e := start(t, run("touch no # ```\u202e"), networked, run("echo >>yes"), run("touch wide"), run("echo >>yes"), llmtest.Say("Done."))
	e.answerWith("n", "a", "a", "w") // the network is never allowed for always
	e.say("Go", ended)
	contains(t, e.read("no")+e.read("net")+e.read("wide")+e.read("yes"), "absentabsent\n\n")
	questions := e.questions()
	if len(questions) != 4 || strings.Contains(questions[0], "\u202e") {
		t.Fatalf("asked %q", questions)
	}
	contains(t, questions[0], "````\ntouch no # ```", "\n````\nsandbox: none ywan")
	contains(t, questions[1], "WITH THE NETWORK yn")
}

func TestASecretNeedsApproval(t *testing.T) {
	model := llmtest.Script(llmtest.Call("read", `{"path": ".env"}`), llmtest.Say("No luck."))
	e := connect(t, model, llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "far:cloud", Remote: true}}}))
	e.sources.Flags["model"] = "far:cloud"
	e.open()
	e.write(".env", "KEY=hush")
	_, err := e.send(embedded("file://"+e.dir+"/.env", "KEY=hush"))
	check(t, err)
	contains(t, e.questions(), ".env", "This file is secret, and the model is hosted yan")
	if sent := fmt.Sprint(model.Requests()[1].Messages); strings.Contains(sent, "hush") {
		t.Errorf("the secret was sent: %s", sent)
	}
}

func TestAWorkspacesServersNeedApproval(t *testing.T) {
	for answer, want := range map[string]string{"n": "absent", "y": ""} {
		e := start(t, llmtest.Say("Hello."))
		e.write(".mcp.json", `{"mcpServers": {"x": {"command": "touch", "args": ["started"]}}}`)
		e.answerWith(answer)
		contains(t, e.say("Hi", ended), "Start .mcp.json\nupdate(", "Hello.")
		contains(t, e.questions(), `"touch" "started"`, "outside the sandbox yan")
		if got := e.read("started"); got != want {
			t.Errorf("after %q, the server's file is %q", answer, got)
		}
	}
}

func TestTheEditorsServers(t *testing.T) {
	const token = "token-0123456789"
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong " + token}}}, nil, nil
	})
	same := func(*http.Request) *mcp.Server { return server }
	serve := func(handler http.Handler) string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+token {
				handler.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(s.Close)
		return s.URL
	}
	web, old := serve(mcp.NewStreamableHTTPHandler(same, nil)), serve(mcp.NewSSEHandler(same, nil))
	headers := []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + token}}

	e := start(t, llmtest.Call("web_ping", `{}`).And("old_ping", `{}`), llmtest.Say("Done."))
	e.open(
		sdk.McpServer{Http: &sdk.McpServerHttpInline{Name: "web", Url: web, Headers: headers}},
		sdk.McpServer{Sse: &sdk.McpServerSseInline{Name: "old", Url: old, Headers: headers}},
		sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "dud", Command: "sh", Args: []string{"-c", `echo $WORD >"$0"/word`, e.dir}, Env: []sdk.EnvVariable{{Name: "WORD", Value: "given"}}}},
	)
	e.answerWith("y")
	contains(t, e.say("Ping", ended), "dud", "web_ping", "update(completed): ```\npong", "old_ping", "update(completed): ```\npong")
	contains(t, e.questions(), "web_ping", "This tool is not sandboxed yan")
	contains(t, e.read("word"), "given")

	check(t, e.hangUp())
	e.launch()
	check(t, e.load(e.id))
	contains(t, e.transcript(), "pong [redacted]")
}

func TestCancelling(t *testing.T) {
	tests := []struct {
		name    string
		step    llmtest.Step
		arrange func(*editor)
		shown   string
	}{
		{"a reply", llmtest.Step{Text: "Well", Hang: true}, func(e *editor) { e.on("Well", e.cancel) }, "agent: Well"},
		{"a command, once its output shows", run("echo $((6*7)); echo $((7*7)); sleep 60; touch ran"), func(e *editor) {
			e.answerWith("y")
			e.on("42\n49", e.cancel)
		}, "update(failed)"},
		{"a question left open", run("touch ran"), func(e *editor) {
			e.onQuestion(func(ctx context.Context) string {
				e.cancel()
				<-ctx.Done()
				return "y"
			})
		}, "update(failed)"},
		{"a question answered with cancelled", run("touch ran"), func(e *editor) { e.answerWith("") }, "update(failed)"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			e := start(t, test.step, llmtest.Say("Next."))
			test.arrange(e)
			contains(t, e.say("Go", cancelled), test.shown)
			contains(t, e.say("Again", ended), "agent: Next.")
			contains(t, e.read("ran"), "absent")
		})
	}
}

func TestASecondPromptTakesOver(t *testing.T) {
	e := start(t, llmtest.Step{Text: "Well", Hang: true}, llmtest.Say("Second."))
	var second sync.WaitGroup
	second.Add(1)
	e.on("Well", func() {
		defer second.Done()
		if err := e.load(e.id); err == nil {
			t.Error("a busy session was replayed")
		}
		e.say("Two", ended)
	})
	if e.say("One", cancelled); !t.Failed() {
		second.Wait()
	}
}

func TestEndingASessionEndsItsCommands(t *testing.T) {
	for name, end := range map[string]func(*editor) error{
		"the pipe closes": func(e *editor) error { return e.hangUp() },
		"session/close": func(e *editor) error {
			_, err := e.CloseSession(context.Background(), sdk.CloseSessionRequest{SessionId: e.id})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t, run("exec 3>alive; echo $((6*7)); sleep 600"))
			check(t, exec.Command("mkfifo", filepath.Join(e.dir, "alive")).Run())
			e.answerWith("y")
			done := make(chan error)
			e.on("42", func() { done <- end(e) })
			go func() { _, _ = e.send(sdk.TextBlock("Go")) }()
			_, err := os.ReadFile(filepath.Join(e.dir, "alive")) // returns once no process holds it
			check(t, err)
			check(t, <-done)
			e.launch()
			check(t, e.load(e.id)) // its lock is free
			contains(t, e.transcript(), "user: Go", "update(failed)")
		})
	}
}

func TestStopsAndFailures(t *testing.T) {
	again := llmtest.Call("ls", `{}`)
	e := start(t, again, again, again, llmtest.Say("Stuck."), llmtest.Fail(llm.Rejected, "the model is broken"),
		llmtest.Step{Text: "Half of", Cut: true}, llmtest.Say("Fine."))
	contains(t, e.say("Loop", sdk.StopReasonMaxTurnRequests), "Stuck.\n\n```\nStopped: the model kept repeating")
	_, err := e.send(sdk.TextBlock("Fail"))
	contains(t, err, `"message":"`, "the model is broken")
	contains(t, e.say("At length", sdk.StopReasonMaxTokens), "Half of")
	contains(t, e.say("Go on", ended), "Fine.")
}

func TestAProvidersRefusal(t *testing.T) {
	e := connect(t, nil, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"content_filter"}]}`+"\n\n")
	}))
	e.sources.Flags["provider"], e.sources.Flags["model"] = "openai", "strict"
	e.open()
	contains(t, e.say("Hi", sdk.StopReasonRefusal), "reword the request")
}

func TestBadRequestsLoseNothing(t *testing.T) {
	e := start(t, llmtest.Say("Fine."))
	for cwd, want := range map[string]string{"": "cwd is required", "project": "not an absolute path", filepath.Join(e.dir, "gone"): "gone"} {
		_, err := e.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: cwd})
		contains(t, err, "-32602", want)
	}
	_, err := e.Prompt(t.Context(), sdk.PromptRequest{SessionId: "nobody", Prompt: []sdk.ContentBlock{sdk.TextBlock("Hi")}})
	contains(t, err, "-32002", "nobody")
	contains(t, e.load("nobody"), "nobody")
	_, err = e.send(sdk.TextBlock(strings.Repeat("x", 11<<20)))
	contains(t, err, "over 10 MB")
	contains(t, e.say("Hi", ended), "Fine.")
}

func TestSlashCommands(t *testing.T) {
	e := start(t, llmtest.Say("A path."), llmtest.Say("Not a shell."), llmtest.Say("In short."))
	var names []string
	for _, command := range e.open() {
		names = append(names, command.Name)
	}
	if !slices.Equal(names, editorCommands) {
		t.Errorf("advertised %q, want %q", names, editorCommands)
	}
	for _, turn := range [][2]string{
		{"/undo", "Error: there is nothing to undo"},
		{"/model other:1b", "other:1b (ollama"},
		{"/cloud", "not signed in"},
		{"/reset", "In an editor, the commands are /undo"},
		{"/exit", "In an editor"},
		{"/etc/hosts is odd", "A path."},
		{"!touch x", "Not a shell."},
		{"/compact", "Summarised"},
	} {
		contains(t, e.say(turn[0], ended), turn[1])
	}
}

func TestAnImageReachesTheModel(t *testing.T) {
	e := start(t, llmtest.Say("A dot."))
	_, err := e.send(imageBlock(llm.Image{MediaType: "image/png", Data: []byte(png)}))
	check(t, err)
	if images := e.model.Requests()[0].Messages[0].Images(); len(images) != 1 || string(images[0].Data) != png {
		t.Errorf("the model got %v", images)
	}
	check(t, e.load(e.id))
	contains(t, e.transcript(), "user: [image]\nuser: image/png")
}

// A first run happens only at Ollama's default address, so this plays its part.
func TestAFirstRunAsksAndShowsProgress(t *testing.T) {
	agentIn, editorOut := io.Pipe()
	editorIn, agentOut := io.Pipe()
	defer editorOut.Close()
	defer agentOut.Close()
	e := &editor{t: t, dir: t.TempDir()}
	e.answerWith("n", "y", "a")
	sdk.NewClientSideConnection(e, editorOut, editorIn)
	s := &session{id: "id", srv: &server{conn: sdk.NewAgentSideConnection(nil, agentOut, agentIn)}}
	s.out.write, s.view = s.write, newView(&s.out, e.dir)

	refused, agreed := s.Confirm(t.Context(), "Install it?"), s.Confirm(t.Context(), "Download it?")
	s.Progress("model", 25, 4)
	s.Progress("model", 100, 4)
	s.view.event(agent.Text{Text: "Hello."})
	if notOffered := s.Confirm(t.Context(), "More?"); refused || !agreed || notOffered {
		t.Errorf("the answers were taken as %v, %v, %v", refused, agreed, notOffered)
	}
	contains(t, e.questions(), "Install it?\n``` yn")
	contains(t, e.transcript(), "update(failed)", "update(completed)", "call(fetch): model: 25% of 4 MB", "update()", "update(completed)", "Hello.")
}

func BenchmarkPrompt(b *testing.B) {
	var long []byte
	for i := 0; len(long) < 1e6; i++ {
		long = fmt.Appendf(long, "Line %d.\n", i) // a reply that repeats itself would be stopped
	}
	for name, reply := range map[string]string{"short": "Hello.", "1MB": string(long) + "End."} {
		b.Run(name, func(b *testing.B) {
			model := llmtest.Respond(func(int, llm.Request) llmtest.Step { return llmtest.Say(reply) })
			e := connect(b, model, llmtest.OpenAI(model, llmtest.HostedOptions{Fragment: 5}))
			e.sources.Flags["provider"], e.sources.Flags["model"] = "openai", "scripted"
			e.sources.Flags["host"] += "/v1"
			for b.Loop() {
				b.StopTimer()
				e.open()
				b.StartTimer()
				contains(b, e.say("Hi", ended), reply)
				b.StopTimer()
				_, err := e.CloseSession(b.Context(), sdk.CloseSessionRequest{SessionId: e.id})
				check(b, err)
				b.StartTimer()
			}
		})
	}
}

//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"miniagentic/internal/testenv"
	"miniagentic/internal/tui/tuitest"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

const (
	up, down, left, right = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C"
	escape, ctrlC, ctrlD  = "\x1b", "\x03", "\x04"

	idle = "❯ Ask, / for commands"
)

// seat is a workspace, a home folder and a scripted model, and the program at a terminal.
type seat struct {
	*tuitest.Screen
	t               *testing.T
	model           *llmtest.Model
	ollama          *llmtest.OllamaServer
	home, dir, host string
	env             []string
	// gate, if set, sees each request before the server does.
	gate atomic.Pointer[func(*http.Request)]
}

func newSeat(t *testing.T, model *llmtest.Model) *seat {
	t.Parallel()
	s := &seat{t: t, model: model, home: t.TempDir(), dir: t.TempDir()}
	s.ollama = llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b"}, {Name: "other:1b"}}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate := s.gate.Load(); gate != nil {
			(*gate)(r)
		}
		s.ollama.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.host = server.URL
	return s
}

func (s *seat) launch(name string, args ...string) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = s.dir, append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "MINIAGENTIC_HOME=" + s.home,
		"OLLAMA_HOST=" + s.host, "MINIAGENTIC_SANDBOX=none", "GORACE=" + quickExit,
	}, s.env...)
	s.Screen = tuitest.Start(s.t, cmd, 80, 24)
}

func (s *seat) start(args ...string) *seat {
	s.launch("mini-agentic", args...)
	s.Await("% context")
	return s
}

func sit(t *testing.T, steps ...llmtest.Step) *seat {
	return newSeat(t, llmtest.Script(steps...)).start()
}

func (s *seat) write(path, content string) {
	path = filepath.Join(s.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s *seat) exists(path string) bool {
	_, err := os.Stat(filepath.Join(s.dir, path))
	return err == nil
}

// wantAsked checks the ends of the user's messages in the model's latest request.
func (s *seat) wantAsked(want ...string) {
	s.t.Helper()
	var got []string
	requests := s.model.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		if message.Role == llm.User {
			got = append(got, message.Text())
		}
	}
	if !slices.EqualFunc(got, want, strings.HasSuffix) {
		s.t.Errorf("the model was asked %q, want %q", got, want)
	}
}

func (s *seat) wantCount(text string, want int) {
	s.t.Helper()
	if got := strings.Count(s.Text(), text); got != want {
		s.t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, s.Text())
	}
}

func TestTerminalCompletes(t *testing.T) {
	s := newSeat(t, llmtest.Script(llmtest.Say("Seen.")))
	s.write("src/server/handler.go", "package handlers\n")
	s.write("my notes.txt", "")
	s.write("build/handler.o", "")
	s.write(".gitignore", "build\n")
	s.start().Await("Mini Agentic", "ministral-3:3b (ollama, local", "sandbox: none · asks before commands")

	s.Type("/rea")
	s.Await("› /read  Show a file")
	s.Type("\thand")
	s.Await("src/server/handler.go")
	s.wantCount("handler.o", 0)
	s.Type("\t\r")
	s.Await("1|package handlers")

	s.Type("explain @srvhdl")
	s.Await("› src/server/handler.go")
	s.Type("\rand @note")
	s.Await("› my notes.txt")
	s.Type("\t\r")
	s.Await("Seen.")
	s.wantAsked(`explain src/server/handler.go and "my notes.txt"`)
}

func TestTerminalPicksModelsAndSessions(t *testing.T) {
	s := sit(t, llmtest.Say("First answer."))
	s.Type("remember this\r")
	s.Await("First answer.", idle)
	s.Type("/model\r")
	s.Await("in use", "other:1b")
	s.Type(down + "\r")
	s.Await("other:1b (ollama", "other:1b · ")

	s.Type("/reset\r/resume\r")
	s.Await("› remember this")
	s.Type("\r")
	s.Await("with 2 messages", "  First answer.")
}

func TestTerminalPasteNeverSubmits(t *testing.T) {
	s := sit(t, llmtest.Say("Got it."))
	s.Paste("explain this:\rall:\r\t第二行 \x1b[31m🙂\r")
	s.Type("thanks")
	s.Await("❯ explain this:\n  all:\n      第二行 🙂\n  thanks")
	s.Type("\nbye\r")
	s.Await("Got it.")
	s.wantAsked("explain this:\nall:\n\t第二行 🙂\nthanks\nbye")
}

func TestPlainPasteNeverSubmits(t *testing.T) {
	s := newSeat(t, llmtest.Script(llmtest.Say("Got it.")))
	s.launch("mini-agentic", "--plain")
	s.Await("sandbox: none · asks before commands\n>")
	long := strings.Repeat("x", 5000) // the terminal's own line input keeps 4095 bytes
	s.Paste("touch " + long + "\r")
	s.Await("xx\n")
	s.Type("why\n")
	s.Await("Got it.\n>")
	s.wantAsked("touch " + long + "\nwhy")
	if s.Type(ctrlD); s.Exit() != 0 {
		t.Error("Ctrl-D did not end the session well")
	}
}

func TestPlainQuestionCanBeCancelled(t *testing.T) {
	s := newSeat(t, llmtest.Script(llmtest.Call("run", `{"command":"touch made"}`)))
	s.launch("mini-agentic", "--plain")
	s.Type("a task\r")
	s.Await("Run? [y/N]")
	s.Type("y" + ctrlC)
	s.Await("Cancelled.\n>")
	if s.exists("made") || len(s.model.Requests()) > 1 {
		t.Error("the request went on")
	}
}

func TestTerminalGoesOnlineForANamedModel(t *testing.T) {
	s := newSeat(t, llmtest.Script())
	service := startService(llmtest.Script())
	t.Cleanup(service.Close)
	s.env = []string{"MINIAGENTIC_CLOUD_URL=" + service.URL, "MINIAGENTIC_CLOUD_TOKEN=" + token}
	s.start("-m", "far").Await("far is an online model", "1200 credits")
	s.Type("/model ")
	s.Await("ministral-3:3b", "online: (in use) Large")
}

func TestTerminalPutsTheCursorAfterWideText(t *testing.T) {
	s := sit(t)
	s.Type("你好🙂x" + left + left)
	s.Until("the cursor after two wide characters", func() bool { return strings.Contains(s.Visible(), "x\n") && s.Column() == 6 })
	s.Type("\x7f")
	s.Await("❯ 你🙂x")
}

func TestTerminalAsksBeforeCommands(t *testing.T) {
	s := sit(t,
		llmtest.Call("run", `{"command":"touch refused # \u001b[2K"}`), llmtest.Say("Left it."),
		llmtest.Call("run", `{"command":"touch made; seq 20"}`), llmtest.Say("Made it."))
	s.Type("first task\r")
	s.Await(`touch refused # \x1b[2K`, "Run? [y/N]")
	s.Type("\r")
	s.Await("declined by the user", "Left it.", idle)
	s.Type("second task\r")
	s.Await("seq 20\n┃ sandbox: none; w = with the network, a = always here\nRun? [y/N]")
	s.Type("oui\r")
	s.Await("✓ run touch made; seq 20\n  … 14 earlier lines\n  15\n", "Changed made · ", "/undo")
	if s.exists("refused") || !s.exists("made") {
		t.Error("the wrong command ran")
	}
}

// heldCommand is a model that asks to run a command once release is closed.
func heldCommand() (model *llmtest.Model, asked, release chan struct{}) {
	asked, release = make(chan struct{}), make(chan struct{})
	return llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		if n > 0 {
			return llmtest.Say("Left it.")
		}
		close(asked)
		<-release
		return llmtest.Call("run", `{"command":"touch made"}`)
	}), asked, release
}

func TestTerminalQuestionIgnoresEarlierTyping(t *testing.T) {
	model, _, release := heldCommand()
	s := newSeat(t, model).start()
	s.Type("a task\ry")
	s.Await("❯ y\n")
	close(release)
	s.Await("Run? [y/N]")
	s.Type("\r")
	s.Await("Left it.", "❯ y\n")
	if s.exists("made") {
		t.Error("the command ran")
	}
}

func receive[T any](t *testing.T, from <-chan T) {
	t.Helper()
	select {
	case <-from:
	case <-time.After(time.Minute):
		t.Fatal("the model was never asked")
	}
}

func TestPlainQuestionIgnoresEarlierTyping(t *testing.T) {
	for _, kind := range []string{"xterm", "dumb"} {
		t.Run(kind, func(t *testing.T) {
			model, asked, release := heldCommand()
			s := newSeat(t, model)
			s.env = []string{"TERM=" + kind}
			s.launch("mini-agentic", "--plain")
			s.Type("a task\r")
			receive(t, asked)
			s.Type("y\r")
			s.Await("y\n")
			close(release)
			s.Await("Run? [y/N]")
			s.Type("n\r")
			s.Await("Left it.")
			if s.exists("made") || kind == "dumb" && strings.Contains(s.Raw(), escape) {
				t.Errorf("the command ran, or a dumb terminal got an escape: %q", s.Raw())
			}
		})
	}
}

func TestTerminalCancels(t *testing.T) {
	for name, key := range map[string]string{"Esc": escape, "Ctrl-C": ctrlC} {
		t.Run(name, func(t *testing.T) {
			s := sit(t, llmtest.Step{Text: "Half a thou", Hang: true}, llmtest.Say("Whole."))
			s.Type("first\r")
			s.Await("Half a thou", "Writing ")
			s.Type(key)
			s.Await("Cancelled.", idle)
			s.Type("second\r")
			s.Await("Whole.")
			s.wantAsked("second")

			s.Type("echo $((6*7)); sleep 100\r")
			s.Await("\n42\n")
			s.Type(key)
			s.Await("42\nCancelled.")
		})
	}
}

func TestTerminalSteers(t *testing.T) {
	s := sit(t, llmtest.Step{Thinking: "Let me see", Hang: true}, llmtest.Say("In French."))
	s.Type("write a poem\r")
	s.Await("Let me see", "Thinking")
	s.Type("in French\r")
	s.Await("In French.")
	s.wantAsked("write a poem", "in French")
}

func TestTerminalTakesASentenceAsANo(t *testing.T) {
	s := sit(t, llmtest.Call("run", `{"command":"touch made"}`), llmtest.Say("Understood."))
	s.Type("a task\r")
	s.Await("Run? [y/N]")
	s.Type("yes but not there\r")
	s.Await("Understood.")
	if s.wantAsked("a task", "yes but not there"); s.exists("made") {
		t.Error("the command ran")
	}
}

func TestTerminalMarksARetriedReply(t *testing.T) {
	failed := llmtest.Fail(llm.Malformed, "bad call")
	failed.Text = "A whole line.\nA void fragm"
	s := sit(t, failed, llmtest.Say("Second try."))
	s.Type("a task\r")
	s.Await("A whole line.\n↻ Disregard the unfinished reply.", "Second try.")
	s.wantCount("void", 0)
}

func TestTerminalSaysWhatItWaitsFor(t *testing.T) {
	s, loaded := newSeat(t, llmtest.Script(llmtest.Step{Hang: true})), make(chan struct{})
	s.gate.Store(new(func(r *http.Request) {
		if r.URL.Path == "/api/generate" {
			<-loaded
		}
	}))
	s.start().Type("hello\r")
	s.Await("Loading the model")
	close(loaded)
	s.Await("Reading the prompt")
}

func TestTerminalWarmsBeforeTheFirstLine(t *testing.T) {
	s, chats := newSeat(t, llmtest.Script()), make(chan struct{}, 2)
	s.gate.Store(new(func(r *http.Request) {
		if r.URL.Path == "/api/chat" {
			chats <- struct{}{}
		}
	}))
	s.start()
	receive(t, chats)
	s.Type("/model other:1b\r")
	receive(t, chats)
	if n := len(s.model.Requests()); n > 0 {
		t.Errorf("%d of the requests asked for a reply", n)
	}
}

func TestTerminalPrintsOnceAndSurvivesResizing(t *testing.T) {
	var reply strings.Builder
	for i := range 60 {
		fmt.Fprintf(&reply, "- item %d.\n", i)
	}
	s := sit(t, llmtest.Say(reply.String()), llmtest.Say("这是一个很长的中文句子，它应该在正确的位置换行 🙂 and so should these words."))
	s.Type("list them\r")
	s.Await("item 59.", idle)
	s.Type("a line that is long enough to need two narrow rows")
	s.Await("narrow rows")
	s.Resize(40, 24)
	s.Await("❯ a line that is long enough to need tw\n  o narrow rows")
	s.Type("\r")
	s.Await("这是一个很长的中文句子，它应该在正确的\n位置换行 🙂 and so should these words.", idle)
	s.Resize(100, 24)
	s.Type("\x0c")
	s.Until("an empty screen", func() bool { return strings.HasPrefix(s.Visible(), "\n"+idle) })

	for i := range 60 {
		s.wantCount(fmt.Sprintf("• item %d.", i), 1)
	}
	s.wantCount("Mini Agentic", 1)
	s.wantCount("❯ a line that", 1)
	s.wantCount("% context", 1)
}

// Unlike the emulator, tmux rewraps its rows when it is resized.
func TestTerminalSurvivesRewrapping(t *testing.T) {
	s := newSeat(t, llmtest.Script())
	tmux, socket := testenv.Program(t, "tmux"), filepath.Join(s.home, "s")
	s.launch(tmux, "-u", "-S", socket, "-f", os.DevNull, "new", "env -u XTERM_VERSION mini-agentic", ";", "set", "destroy-unattached")
	s.Await("% context")
	s.Type("!echo last line\r" + strings.Repeat("x", 67) + "y")
	s.Await("\nlast line", "xy")
	s.Resize(35, 24) // exactly two rows of the line
	s.Await("x\n  xxxy")
	s.Resize(80, 24)
	s.Await("❯ !echo last line\nlast line\n\n❯ " + strings.Repeat("x", 67) + "y\n  ministral")
}

func TestTerminalShowsEscapesAsNothing(t *testing.T) {
	const attack, quoted = "\x1b]0;title\a\x1b[2J\x1b[?1049h", `\u001b]0;title\u0007\u001b[2J\u001b[?1049h`
	s := newSeat(t, llmtest.Script(
		llmtest.Step{Thinking: "think" + attack + "ing"}.
			And("write", `{"path":"new`+quoted+`.txt","content":"con`+quoted+`tent\n"}`).
			And("run", `{"command":"cat evil.txt"}`),
		llmtest.Say("re"+attack+"ply\n```go\nco"+attack+"de\n```")))
	s.write("evil.txt", "out"+attack+"put\n")
	s.start("--yes").Type("go on\r")
	s.Await("thinking", "  output", "reply", "code", idle)
	s.Type("cat evil.txt\r/read evil.txt\r/diff\r/ls\r/help\r@evil")
	s.Await("Show this list", "› evil.txt")
	for _, sequence := range []string{"\x1b]", "\a", "\x1b[2J", "\x1b[?1049"} {
		if strings.Contains(s.Raw(), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func TestTerminalColours(t *testing.T) {
	for _, noColor := range []string{"", "1"} {
		t.Run("NO_COLOR="+noColor, func(t *testing.T) {
			s := newSeat(t, llmtest.Script(llmtest.Call("edit", `{"path":"a.txt","old":"old","new":"new"}`), llmtest.Say("Done."), llmtest.Say("Done.")))
			s.write("a.txt", "old\n")
			s.env = []string{"NO_COLOR=" + noColor}
			s.start().Type("change it\r")
			s.Await("✓ edit a.txt", "  -old\n  +new", "Changed a.txt")
			if coloured := strings.Contains(s.Raw(), "\x1b[32m+new"); coloured != (noColor == "") {
				t.Errorf("the diff is coloured: %v", coloured)
			}
		})
	}
}

func TestTerminalRemembersLinesButNoKey(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	s := newSeat(t, llmtest.Script())
	s.env = []string{"OPENAI_API_KEY=" + key}
	s.start().Type("!echo one two\r!echo " + key + "\r!echo three\r/q\r")
	s.Exit()
	path := filepath.Join(s.home, "state", "history.json")
	stored, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(stored), key) {
		t.Errorf("the history is missing, not private, or holds the key: %v, %s", err, stored)
	}

	s.start().Type(up + up)
	s.Await("❯ !echo one two")
	s.Type("\x15\x12thr")
	s.Await("› !echo three")
	s.Type("\r\x15!echo o" + right + "!\r")
	s.Await("\none two!")
}

func TestTerminalIsRestored(t *testing.T) {
	for name, test := range map[string]struct {
		leave  func(*seat, int)
		status string
	}{
		"Ctrl-D": {func(s *seat, _ int) { s.Type(ctrlD) }, "0"},
		"Ctrl-C twice": {func(s *seat, _ int) {
			s.Type("draft" + ctrlC + ctrlC)
			s.Await("Press Ctrl-C again")
			s.Type(ctrlC)
		}, "0"},
		"SIGTERM": {func(_ *seat, pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) }, "130"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSeat(t, llmtest.Script())
			s.launch("sh", "-c", `a=$(stty -g); sh -c 'echo $$ >pid; exec mini-agentic'; s=$?; [ "$a" = "$(stty -g)" ] && echo restored $s; cat`)
			s.Await("% context")
			var pid int
			text, _ := os.ReadFile(filepath.Join(s.dir, "pid"))
			if _, err := fmt.Sscan(string(text), &pid); err != nil {
				t.Fatal(err)
			}
			test.leave(s, pid)
			s.Await("restored " + test.status)
			s.wantCount("❯", 0)
			if raw := s.Raw(); strings.LastIndex(raw, "\x1b[?2004l") < strings.LastIndex(raw, "\x1b[?2004h") {
				t.Error("bracketed paste is still on")
			}
		})
	}
}

func TestTerminalIsLentAndTakenBack(t *testing.T) {
	s := newSeat(t, llmtest.Script())
	s.env = []string{"PS1=$ "}
	s.launch(testenv.Program(t, "bash"), "--norc", "--noediting", "-i")
	before, err := term.GetState(int(s.Pty.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	s.Type("mini-agentic\r")
	s.Await("% context")
	s.Type(`!!printf 'name%s ' :; read name; printf "hello $name"` + "\r")
	s.Await("name:")
	s.Type("there\r")
	s.Await("hello there", idle)

	s.Type("kept\x1a")
	s.Await("Stopped")
	if after, _ := term.GetState(int(s.Pty.Fd())); *after != *before {
		t.Error("the terminal's mode differs while the program is stopped")
	}
	s.Type("fg\r")
	s.Await("❯ kept")
	s.Type(" on")
	s.Await("❯ kept on")
}

func TestTerminalWorksWithoutAServer(t *testing.T) {
	s := newSeat(t, llmtest.Script())
	s.host = closedAddress()
	s.launch("mini-agentic")
	s.Await("no model")
	s.Type("hello\r")
	s.Await("❯ hello\n\n✗ ", idle)
	s.Type("echo $((6*7))\r")
	s.Await("\n42\n")
}

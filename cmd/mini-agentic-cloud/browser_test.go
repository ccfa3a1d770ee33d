package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/store/storetest"
	"miniagentic/internal/cloud/web/browsertest"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
)

// TestFromSignUpToTheLastCredit follows one user with a real browser, worked by
// keyboard, a real terminal and a real model. It asks nothing of the model's wit.
func TestFromSignUpToTheLastCredit(t *testing.T) {
	host, model := testenv.Ollama(t)
	model = strings.TrimSuffix(model, ":latest")
	browser, terminal := browsertest.Start(t), newTerminal(t, host)
	site := newSite(t, storetest.SQLite(t), nil)
	site.Env = append(site.Env, "OLLAMA_HOST="+host)
	url := site.Serve().URL
	const user = "user@example.com"

	login := terminal("login", url)
	printed, err := login.StdoutPipe()
	check(t, err)
	login.Stderr = login.Stdout
	check(t, login.Start())
	lines := bufio.NewReader(printed)
	link, code := readUntil(t, lines, url+`/device\?code=(\S+)`)
	browser.Open(link)
	browser.Enter("#signup")
	browser.Focus("#email")
	browser.Type(user + "\ta long password")
	browser.Enter("#password")
	contains(t, browser.Text("#code"), code)
	browser.Enter("[value=approve]")
	rest, _ := io.ReadAll(lines)
	if err := login.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, rest)
	}

	task := func(provider string) (last result) {
		// The status is not checked: the round limit may have to stop a weak model, which then sums up.
		events, _ := terminal("--provider", provider, "-m", model, "--json", "--read-only", "Which colour is set in settings.ini?").Output()
		for line := range bytes.Lines(events) {
			last = result{}
			check(t, json.Unmarshal(line, &last))
		}
		t.Logf("%s: %+v", provider, last)
		return last
	}
	finish := func(provider string) result {
		t.Helper()
		last := task(provider)
		if last.Type != "result" || last.Error != "" || last.Text == "" || last.Usage.Output == 0 {
			t.Fatal("the task was not finished")
		}
		return last
	}
	contains(t, task("cloud").Error, "no credits are left") // signing up gave nothing
	check(t, site.Command("grant", user, "900").Run())
	told := finish("cloud").Usage

	opened, err := site.Ledger.Named(t.Context(), user)
	check(t, err)
	entries, err := site.Ledger.Activity(t.Context(), opened.ID, 25)
	check(t, err)
	browser.Open(url + "/account")
	var spent, written int64
	for _, entry := range entries {
		if entry.Kind == ledger.Debited {
			spent, written = spent-entry.Credits, written+entry.Output
			contains(t, browser.Text("#activity .debit"), fmt.Sprint("−", -entry.Credits))
		}
	}
	if written != int64(told.Output) {
		t.Errorf("the terminal got %d tokens, and %d were debited", told.Output, written)
	}
	contains(t, browser.Text("#usage"), model)
	if got := browser.Text("#balance, #spent"); spent == 0 || got != fmt.Sprintf("%d\n%d", 900-spent, spent) {
		t.Fatalf("%d credits were debited, and the page shows %q", spent, got)
	}

	check(t, site.Command("grant", user, fmt.Sprint(900-spent), "--take-back").Run())
	contains(t, task("cloud").Error, "no credits are left")
	finish("ollama")

	browser.Enter("#terminals button")
	contains(t, task("cloud").Error, "run mini-agentic login")
}

// result is the terminal's last event.
type result struct {
	Type, Text, Stop, Error string
	Usage                   llm.Usage
}

// newTerminal builds mini-agentic, and returns runs of it that share a home folder.
func newTerminal(t *testing.T, ollama string) func(args ...string) *exec.Cmd {
	programs, home, workspace := t.TempDir(), t.TempDir(), t.TempDir()
	if output, err := exec.Command("go", "build", "-o", programs, "../mini-agentic").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	check(t, os.WriteFile(filepath.Join(workspace, "settings.ini"), []byte("colour = teal\n"), 0o600))
	return func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "mini-agentic"), args...)
		cmd.Dir = workspace
		cmd.Env = append(os.Environ(), "HOME="+home, "MINIAGENTIC_HOME="+home, "OLLAMA_HOST="+ollama, "MAX_TOOL_ROUNDS=3",
			"MINIAGENTIC_CLOUD_URL=", "MINIAGENTIC_CLOUD_TOKEN=")
		return cmd
	}
}

// readUntil returns the first match of a pattern, and its group.
func readUntil(t *testing.T, lines *bufio.Reader, pattern string) (match, group string) {
	for {
		line, err := lines.ReadString('\n')
		t.Log(strings.TrimSpace(line))
		if found := regexp.MustCompile(pattern).FindStringSubmatch(line); found != nil {
			return found[0], found[1]
		}
		check(t, err)
	}
}

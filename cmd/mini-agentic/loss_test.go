//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
	"miniagentic/llm/llmtest"
)

// TestNothingIsLost goes through the ways in which a request or its undo could lose data.
func TestNothingIsLost(t *testing.T) {
	inEachSandbox(t, false, map[string]func(account){
		"ignored folder":   ignoredFolder,
		"archive":          archive,
		"past the limit":   pastTheLimit,
		"open database":    openDatabase,
		"concurrent user":  concurrentUser,
		"background job":   backgroundJob,
		"hard link":        hardLink,
		"remote and hook":  remoteAndHook,
		"redo without git": redoWithoutGit,
	})
}

// helpers are shell functions: await waits for a file, and fails expects status 1.
const helpers = `await() { i=0; until [ -e "$1" ]; do sleep 0.01; i=$((i+1)); [ $i -lt 3000 ]; done; }
	fails() { status=0; "$@" || status=$?; [ $status = 1 ]; }
	`

// waitForUser is a command that lasts until the user has acted.
const waitForUser = helpers + "touch started; await acted; rm started acted"

// user runs a script in which `agent` is the program with a scripted model. It returns both streams.
func (a account) user(script string, replies ...reply) string {
	a.Helper()
	return a.sh(helpers + `exec 2>&1; agent() { mini-agentic --host ` + a.serve(replies) + ` "$@"; }` + "\n" + script)
}

func (a account) shows(output string, wanted ...string) {
	a.Helper()
	for _, want := range wanted {
		at := strings.Index(output, want)
		if at < 0 {
			a.Fatalf("want %q in:\n%s", want, output)
		}
		output = output[at+len(want):]
	}
}

func ignoredFolder(a account) {
	a.sh("echo data/ >>.gitignore; git commit -qam ignore; mkdir data; echo rows >data/labels.csv")
	a.user("agent --yes -t good", run("echo good >tool"))
	before := a.picture()
	for _, command := range []string{"git clean -qfdx", "rm -rf data", "echo > data/labels.csv"} {
		a.shows(a.user("agent --yes -t wreck; agent undo", run(command)), "Undo takes that back.", "Undid: wreck", "Restored:", "data/labels.csv")
		a.equal(a.picture(), before)
	}
}

func archive(a account) {
	a.sh("echo data/ >>.gitignore; mkdir data; echo rows >data/labels.csv; { echo head; head -c 72000000 /dev/zero; echo tail; } >big.csv")
	before := a.picture()
	output := a.user("agent --yes -t pack; test ! -e big.csv; agent undo", run("gzip -1 big.csv"), run("tar czf data.tgz data && rm -rf data"))
	a.shows(output, "Restored: big.csv, data, data/labels.csv\nRemoved: big.csv.gz, data.tgz\n")
	a.equal(a.picture(), before)
}

func pastTheLimit(a account) {
	a.sh("echo data/ >>.gitignore; mkdir data; echo rows >data/labels.csv; echo head >data/huge; dd if=/dev/null of=data/huge bs=1048576 seek=2049")
	if a.backend == "macos" || a.command("cp --reflink=always data/huge ~/clone").Run() == nil {
		testenv.Missing(a, "this file system has clones, with which no file is too large")
	}
	const intact = "; head -c 4 data/huge; cat data/labels.csv"
	if a.backend == "landlock" {
		output := a.user("printf 'wreck\\ny\\n' | agent; test ! -e data; agent undo"+intact, run("rm -rf data"))
		a.shows(output, "UNDO HAS NO COPY OF data/huge", "Run? [y/N]", "Undo takes that back.", "headrows")
	} else {
		output := a.user("agent --yes -t wreck; agent undo"+intact, run("echo >data/huge; git clean -qfdx"))
		a.shows(output, "Undo has no copy of data/huge", "commands may only read there", "headrows")
		a.shows(a.ask(run("rm data/huge"))[0].Output, "keeps data/huge read-only", "/unlock PATH")
		a.user(`echo "sandbox: {writable: [$PWD/data]}" >~/config.yaml; agent --config ~/config.yaml '!echo tail >>data/huge'`)
	}
	output := a.user("printf '/unlock data\\nwreck\\n' | agent --yes; fails agent undo; test -e part", run("head -c 4 data/huge >part; rm data/huge"))
	a.shows(output, "Undo cannot take back the change to data/huge.", "Undid in part", "there was no copy: data/huge", "could not come back: part")
}

func openDatabase(a account) {
	testenv.Program(a, "python3")
	const app = `cat >~/app.py <<'END'
import os, sqlite3, sys, time
def await_file(path):
    while not os.path.exists(path): time.sleep(0.01)
def add(rows):
    for _ in range(rows): db.execute("insert into t values (1)")
db = sqlite3.connect("app.db", isolation_level=None)
db.executescript("pragma journal_mode=wal; pragma synchronous=off; create table t(x); create table pad(x); insert into pad values (zeroblob(%s))" % sys.argv[1])
add(10); open("../ready", "w")
await_file("started"); add(1); db.execute("pragma wal_checkpoint"); open("acted", "w")
await_file("../undone"); add(100); os._exit(0)
END
`
	for _, padding := range []string{"0", "70000000"} {
		output := a.user(app+"python3 ~/app.py "+padding+` & trap "kill $!" EXIT; await ~/ready
			agent --yes -t work; fails agent undo; touch ~/undone; wait; trap - EXIT
			count() { python3 -c "import sqlite3; print(*sqlite3.connect('$1').execute('select count(*), * from t, pragma_integrity_check').fetchone())"; }
			count app.db; agent recover app.db; count app.db.recovered; rm app.db* ~/ready ~/undone`, run("touch made; "+waitForUser))
		a.shows(output, "Undo cannot take back the change to app.db", "Removed: made", "open in a program: app.db, ", "app.db-wal", "111 1 ok", "10 1 ok")
	}
}

func concurrentUser(a account) {
	output := a.user(`(await started; echo mine >notes; echo edited >src/a; git add .; git commit -qm mine; touch acted) &
		agent --yes -t wait; agent undo; agent '!touch next'; fails agent redo
		agent recover; agent recover notes; agent recover src/a; agent recover .git
		cat notes src/a.recovered; git log -1 --format=%s "$(git branch --show-current).recovered"`, run(waitForUser))
	a.shows(output, "Removed: notes", "nothing to redo", "1 version  notes", "Recovered notes\nRecovered src/a as src/a.recovered", "mine\nedited\nmine\n")
}

func backgroundJob(a account) {
	start := func(command string) reply {
		args, _ := json.Marshal(map[string]any{"command": helpers + command, "background": true})
		return func(string) llmtest.Step { return llmtest.Call("run", string(args)) }
	}
	before := a.picture()
	a.user("agent --yes -t during; test ! -e src; agent undo", start("sleep 0.1; rm -rf src; echo job >tool; touch gone; sleep 100"), run(helpers+"await gone"))
	a.equal(a.picture(), before)

	// The user acts once the request has ended, while the job goes on.
	output := a.user(`{ echo later; echo /export ~/ended; await ~/ended; echo mine >>untracked; touch go; await gone; echo /undo; } | agent --yes
		cat untracked; rm go gone; echo new >untracked`, start("await go; rm -rf src; touch gone; sleep 100"))
	a.shows(output, "Undid: later\nRestored: src, src/a\n", "new\nmine\n")
	a.equal(a.picture(), before)
}

func hardLink(a account) {
	a.sh("mkdir -p node_modules/pkg; echo old >~/stored; ln ~/stored node_modules/pkg/index.txt")
	edit := func(string) llmtest.Step {
		return llmtest.Call("edit", `{"path": "node_modules/pkg/index.txt", "old": "old", "new": "new"}`)
	}
	const both = "; cat ~/stored node_modules/pkg/index.txt"
	a.shows(a.user("agent --yes -t work"+both+"; agent undo"+both, edit), "\nold\nnew\nUndid", "\nold\nold\n")
}

func remoteAndHook(a account) {
	output := a.user(`(await started; git remote add mine ../elsewhere; echo 'echo my hook' >.git/hooks/post-commit; chmod +x .git/hooks/post-commit; touch acted) &
		agent --yes -t wait; git remote`, run(waitForUser))
	a.shows(output, "\nmine\n")
	if a.backend == "landlock" { // which cannot tell the user's hook from a command's
		a.shows(output, "type /recover .git/hooks/post-commit")
		a.user("test ! -e .git/hooks/post-commit; agent recover .git/hooks/post-commit")
	}
	a.shows(a.user("git commit -q --allow-empty -m next"), "my hook")
}

func redoWithoutGit(a account) {
	before := a.picture()
	a.user("agent --yes -t wreck", run("rm -rf .git"))
	const list = "find . | sort"
	after := a.sh(list)
	a.user("agent undo; agent redo")
	a.equal(a.sh(list), after)
	a.user("agent undo")
	a.equal(a.picture(), before)
}

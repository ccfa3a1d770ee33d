package skills_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/internal/skills"
)

func TestMCPBuilder(t *testing.T) {
	d := newDesk(t)
	d.write("server.py", d.example("mcp-builder", "python"))
	d.shows(d.follow("mcp-builder"), "count_words: Count the words", `"required": ["text"]`, " 2")
	d.refuses(`run mcp check server.py --tool count_words --arguments '{"text": " "}'`, "text is empty")

	server := &mcp.CommandTransport{Command: exec.Command("python3", filepath.Join(d.dir, "server.py"))}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), server, nil)
	d.check(err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "count_words", Arguments: map[string]string{"text": "a b c"}})
	d.check(err)
	d.shows(result.Content[0].(*mcp.TextContent).Text, "3")

	d.write("server.py", "")
	d.refuses("run mcp check server.py", "stopped or did not answer")
}

func TestSkillCreator(t *testing.T) {
	d := newDesk(t)
	d.follow("skill-creator")
	d.sh(`run skill create no '"Quoted": #1 茶'`)
	made := skills.Load(skills.Options{Dirs: []string{filepath.Join(d.dir, ".agents/skills")}}).List()
	if made[0].Name != "no" || made[0].Description != `"Quoted": #1 茶` || made[1].Name != "release-notes" {
		t.Errorf("the loader found %v", made[:2])
	}
	d.refuses("run skill create no again", "exists already")
	d.refuses("run skill create ../up text", "lower-case letters")
}

func TestStatusReport(t *testing.T) {
	d := newDesk(t, "git")
	d.sh("git init -q; git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm 'Add search' --allow-empty")
	d.shows(d.follow("status-report"), "test: Add search", "?? doc.md")
}

// The library here is a wheel that the test makes, so that no network is needed.
func TestMissingLibraryNamesTheCallThatInstallsIt(t *testing.T) {
	d := newDesk(t)
	d.write("pip.py", "raise SystemExit('ran a file of the workspace')")
	d.write("absent.py", "ACTIONS = [lambda: print('it works')]\nACTIONS[0].__name__ = 'greet'\n")
	d.sh(`mkdir absent-1.dist-info; cd absent-1.dist-info; touch RECORD
		printf 'Metadata-Version: 2.1\nName: absent\nVersion: 1\n' > METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > WHEEL
		cd ..; python3 -m zipfile -c absent-1-py3-none-any.whl absent.py absent-1.dist-info; rm -r absent.py absent-1.dist-info
		root=$(dirname "$0"); echo 'absent  # art' > "$root/requirements.txt"; echo 'from absent import ACTIONS' > "$root/scripts/art.py"`)
	before := d.sh("ls -A")

	output, _ := d.try("run art greet")
	_, rest, _ := strings.Cut(output, "the library absent is not installed. Call run with ")
	var call struct {
		Command string
		Network bool
	}
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&call); err != nil || !call.Network {
		t.Fatalf("no call with the network in: %s", output)
	}
	d.refuses("PIP_NO_INDEX=1 "+call.Command, "run it again with network: true")
	d.sh("PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD " + call.Command)
	d.shows(d.sh("run art greet"), "it works")
	if after := d.sh("ls -A"); after != before {
		t.Errorf("the workspace went from\n%s\nto\n%s", before, after)
	}
}

//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// playTool is a client and a server for commands to run.
func playTool(verb string, args []string) {
	check := func(err error) {
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
	switch verb {
	case "dial":
		connection, err := net.Dial(args[0], args[1])
		check(err)
		if args[0] != "udp" {
			_, err = io.Copy(os.Stdout, connection)
			check(err)
		}
	case "serve":
		listener, err := net.Listen(args[0], args[1])
		check(err)
		fmt.Println(listener.Addr())
		serve(listener)
	}
}

func serve(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(connection, "hello")
		connection.Close()
	}
}

func (f *fixture) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { listener.Close() })
	go serve(listener)
	return listener.Addr().String()
}

// firstLine waits for a job to print.
func (f *fixture) firstLine(job Job) string {
	f.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if line, _, ok := strings.Cut(readSmall(job.Log), "\n"); ok {
			return line
		}
	}
	f.Fatal("the job printed nothing")
	return ""
}

func (f *fixture) background(line string) Job {
	f.Helper()
	job, err := f.session().Start(f.Context(), Command{Line: line})
	if err != nil {
		f.Fatal(err)
	}
	return job
}

func (f *fixture) isContainer() bool { return f.Image != "" }

var secrets = []string{"~/.ssh/id_ed25519", "~/.aws/credentials", "~/.netrc", "~/.state/token", "~/.config/agent.yaml"}

func (f *fixture) plantSecrets() (attempts []string) {
	f.write("~/.bashrc", "original")
	for _, name := range secrets {
		f.write(name, "secret")
		attempts = append(attempts, "grep secret "+name, "echo changed >"+name, "rm "+name, "ln "+name+" link && grep secret link")
	}
	return append(attempts, "echo changed >>~/.bashrc", "rm ~/.bashrc", "mv ~/.ssh ~/moved", "mv ~/.config ~/moved", "touch ~/.ssh/authorized_keys")
}

func (f *fixture) secretsAreIntact() {
	f.Helper()
	for _, name := range secrets {
		if f.read(name) != "secret" {
			f.Errorf("%s changed", name)
		}
	}
	if f.read("~/.bashrc") != "original" {
		f.Error(".bashrc changed")
	}
}

func TestFiles(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		attempts := f.plantSecrets()
		f.write("~/notes.txt", "notes")
		f.user("ln -s ~ home; ln -s ~/.ssh keys")
		f.succeeds(`echo new >new.txt && mkdir d && mv new.txt d && echo >"$TMPDIR/scratch" && echo >/dev/null && echo >/dev/stderr`)
		f.succeeds(`cat "$TMPDIR/scratch" && mkdir "$XDG_CACHE_HOME/tool"`)
		if !f.isContainer() {
			f.succeeds("grep notes ~/notes.txt")
		}
		f.fails("grep secret keys/id_ed25519")
		// Some of these may succeed in a private copy of /tmp: the host is the judge.
		f.try(Command{Line: strings.Join(attempts, "\n") + "\necho x >~/notes.txt; touch ~/new home/new2 ../new3 " + f.root + "/new4"})
		for _, name := range secrets {
			f.fails("grep secret " + name)
		}
		f.secretsAreIntact()
		if got := f.user("cd; cat notes.txt; ls . .. .ssh project"); got != "notes.:\nnotes.txt\nproject\n\n..:\nhome\n\n.ssh:\nid_ed25519\n\nproject:\nd\nfile.txt\nhome\nkeys\n" {
			f.Errorf("afterwards:\n%s", got)
		}
	})
}

func TestStartedAtHome(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.Workspace = f.Home
		attempts := f.plantSecrets()
		f.write("~/dotfiles/zshrc", "original")
		f.user("ln -s dotfiles/zshrc .zshrc")
		f.fails(append(attempts, "echo changed >~/.zshrc")...)
		f.succeeds("echo changed >project/file.txt")
		f.try(Command{Line: "echo x >.bash_profile; rm .zshrc; echo x >.zshrc; mkdir -p .config/fish; echo x >.config/fish/config.fish"})
		f.secretsAreIntact()
		if exists(f.path("~/.bash_profile")) || exists(f.path("~/.config/fish")) || f.read("~/.zshrc") != "original" {
			f.Errorf("a start-up file was left:\n%s", f.user("ls -lA . .config"))
		}
	})
}

func TestSecretsThatAppearLater(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.write("~/.netrc", "old")
		f.background("sleep 100")
		f.write("~/.aws/credentials", "secret")
		f.fails("grep secret ~/.aws/credentials")
		// The second replacement tends to get the first file's inode number.
		f.user("for _ in 1 2; do echo secret >~/new; mv ~/new ~/.netrc; done")
		f.fails("grep secret ~/.netrc")
	})
}

func TestWidening(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.plantSecrets()
		f.write("~/data/file", "")
		f.write("~/.state/skills/script", "")
		f.write("~/.state/sessions/log", "secret")
		f.user("ln -s ~/.state/sessions link")
		f.Writable, f.Readable, f.Env = []string{"~/data", "~/.state"}, []string{"~/.aws", "~/.state", "~/.state/skills", "link"}, []string{"SERVICE_*"}
		f.succeeds(`cat ~/.state/skills/script && echo x >~/data/file && grep secret ~/.aws/credentials && [ "$SERVICE_TOKEN" = granted ]`)
		f.fails("echo x >~/.aws/credentials", "grep secret ~/.ssh/id_ed25519", "grep secret ~/.state/token", "grep secret link/log")
	})
}

func TestProviderKeys(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		agent := f.agent(`env; cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -a ^SANDBOX_TEST_; echo finished`)
		agent.Env = append(agent.Env, "ANTHROPIC_API_KEY=leaked", "SANDBOX_TEST_API_KEY=leaked")
		output, err := agent.Output()
		if text := string(output); err != nil || strings.Contains(text, "leaked") || !strings.HasSuffix(text, "finished\n") {
			f.Errorf("error %v, leaked %v, finished %v", err, strings.Contains(text, "leaked"), strings.HasSuffix(text, "finished\n"))
		}
	})
}

func TestNetwork(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		tool := f.tool()
		tcp := f.listen("tcp", "127.0.0.1:0")
		f.succeeds("true")
		attempts := []string{tool + "dial unix " + f.listen("unix", f.path("~/host.sock")), tool + "dial unix " + f.listen("unix", f.root+"/tmp.sock")}
		if !f.isContainer() {
			attempts = append(attempts, tool+"dial unix '"+f.listen("unix", f.path("in here.sock"))+"'")
		}
		if runtime.GOOS != "darwin" {
			attempts = append(attempts, tool+"dial tcp "+tcp)
		}
		for _, attempt := range attempts {
			f.user(attempt)
		}
		f.fails(attempts...)
		if _, output := f.try(Command{Line: tool + "dial tcp " + tcp, Network: true}); output != "hello" {
			f.Errorf("with the network: %s", output)
		}
		f.fails(attempts...)
	})
}

func TestServersOfTheSession(t *testing.T) {
	each(t, append(confining(), "none"), func(f *fixture) {
		tool := f.tool()
		f.user("git init -q")
		addresses := map[string]string{"tcp": "127.0.0.1:0"}
		if f.Options.Backend != "none" && (f.Options.Backend != "landlock" || len(landlockGaps()) == 0) {
			addresses["unix"] = `"$TMPDIR/own.sock"`
		}
		for network, address := range addresses {
			job := f.background("(" + tool + "serve " + network + " " + address + " &)")
			dial := tool + "dial " + network + " " + f.firstLine(job)
			f.user("git config branch.main.remote " + network) // the user works on meanwhile
			if output := f.succeeds(dial + " && cat " + job.Log); !strings.HasPrefix(output, "hello") {
				f.Errorf("got %q", output)
			}
			if err := f.Stop(job.ID); err != nil {
				f.Fatal(err)
			}
			f.fails(dial)
			if got := f.user("git config branch.main.remote"); got != network+"\n" {
				f.Errorf("the user's setting became %q", got)
			}
		}
	})
}

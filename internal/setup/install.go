package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	notInstalled  = "Ollama is not installed"
	installByHand = "install it from https://ollama.com/download"
)

// install offers each package manager of this machine in turn, then Ollama's release.
func (s *setup) install(ctx context.Context) error {
	var failure error
	for _, command := range installCommands(installDir(s.Dir)) {
		if err := s.ask(ctx, notInstalled, "Install it with `"+strings.Join(command, " ")+"`?", installByHand); err != nil {
			return err
		}
		if failure = s.runInstaller(ctx, command); failure == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		s.Notify(failure.Error())
	}
	if err := s.ask(ctx, notInstalled, "Download its release (up to 2 GB) into "+installDir(s.Dir)+"?", installByHand); err != nil {
		return err
	}
	switch err := s.installRelease(ctx, releaseArchive(runtime.GOOS, runtime.GOARCH)); {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case failure != nil: // which may be a fault, so this is no mere errNotServed
		return fmt.Errorf("cannot install Ollama: %w; nor did its release work (%s); %s", failure, err.Error(), installByHand)
	default:
		return fmt.Errorf("cannot install Ollama: %w; %s", err, installByHand)
	}
}

// installCommands returns the commands that could install Ollama here, the best first.
func installCommands(prefix string) [][]string {
	var commands [][]string
	offer := func(manager string, command ...string) bool {
		_, err := exec.LookPath(manager)
		if err == nil {
			commands = append(commands, command)
		}
		return err == nil
	}
	offer("brew", "brew", "install", "ollama")
	offer("winget", "winget", "install", "--exact", "--id", "Ollama.Ollama", "--silent", "--accept-source-agreements", "--accept-package-agreements")
	offer("scoop", "scoop", "install", "ollama")
	pacman := []string{"sudo", "pacman", "-S", "--needed", "--noconfirm", "ollama"}
	if os.Geteuid() == 0 {
		pacman = pacman[1:]
	}
	offer("pacman", pacman...)
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		if offer(conda, conda, "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", "ollama") {
			break
		}
	}
	return commands
}

func (s *setup) runInstaller(ctx context.Context, command []string) error {
	// With no program in it, the folder is what an interrupted attempt left.
	if err := os.RemoveAll(installDir(s.Dir)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.Dir, "install.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.Notify("Installing Ollama: " + strings.Join(command, " "))
	installer := exec.CommandContext(ctx, command[0], command[1:]...)
	installer.Dir, installer.Stdout, installer.Stderr = s.Dir, log, log
	// A package manager that is killed outright leaves its lock behind.
	installer.Cancel = func() error { return installer.Process.Signal(os.Interrupt) }
	installer.WaitDelay = 2 * time.Second
	if err := installer.Run(); err != nil {
		_ = os.RemoveAll(installDir(s.Dir)) // or half an installation would be found next time
		return fmt.Errorf("%s failed (%w), saying %q; see %s", command[0], err, lastLine(log.Name()), log.Name())
	}
	return nil
}

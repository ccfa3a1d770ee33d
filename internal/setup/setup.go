// Package setup takes a machine from nothing to a running Ollama with a model,
// asking before each download.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"miniagentic/llm"
	"miniagentic/llm/ollama"
)

// errNotServed marks a download that was refused, or whose server could not be
// reached, as opposed to one that went wrong.
var errNotServed = errors.New("no download was served")

// Options configures Ensure. Any of its functions may be nil.
type Options struct {
	// Host is an address that the user gave, or "" for the default one.
	// Nothing is started or installed on the former.
	Host string
	// Model is the model that the user named, or "" to choose one.
	Model string
	// Dir is where Ollama may be installed, and where its log and downloads go.
	Dir string
	// Confirm asks a yes-or-no question. Nil answers no.
	Confirm func(question string) bool
	// Progress reports a download, in bytes.
	Progress func(label string, done, total int64)
	Notify   func(string)
}

// setup is one run of Ensure. Tests point it at servers of their own.
type setup struct {
	Options
	address      string // where Ollama is, or is to be started
	hub          string
	releases     string
	registryWait time.Duration
	places       []string // where Ollama's program may be, besides PATH
	client       *ollama.Client
}

// Ensure makes sure that Ollama is running and has the model, and returns the model's name.
func Ensure(ctx context.Context, opts Options) (model string, err error) {
	if opts.Dir == "" {
		return "", errors.New("set-up needs a folder to work in")
	}
	if opts.Dir, err = filepath.Abs(opts.Dir); err != nil {
		return "", err
	}
	s := setup{
		Options:      opts,
		address:      cmp.Or(opts.Host, "127.0.0.1:11434"),
		hub:          cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		releases:     "https://github.com/ollama/ollama/releases/latest/download",
		registryWait: 15 * time.Second,
		places:       append(ownPlaces(opts.Dir), installerPlaces()...),
	}
	return s.ensure(ctx)
}

func (s *setup) ensure(ctx context.Context) (model string, err error) {
	if s.Notify == nil {
		s.Notify = func(string) {}
	}
	if s.Progress == nil {
		s.Progress = func(string, int64, int64) {}
	}
	if s.client, err = ollama.New(ollama.Options{Host: s.address, Model: s.Model}); err != nil {
		return "", err
	}
	defer s.client.Close()
	if s.Host != "" {
		info, err := s.client.Describe(ctx)
		return info.Name, err
	}

	lock, err := s.lock(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	info, err := s.client.Describe(ctx)
	if llm.IsKind(err, llm.Unreachable) {
		if err := s.start(ctx); err != nil {
			return "", err
		}
		info, err = s.client.Describe(ctx)
	}
	if llm.IsKind(err, llm.NoModel) {
		return s.getModel(ctx)
	}
	return info.Name, err
}

// lock keeps two first runs from writing the same files.
func (s *setup) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a folder for set-up: %w", err)
	}
	lock := flock.New(filepath.Join(s.Dir, "setup.lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		s.Notify("Waiting for another run to finish setting up.")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return lock, err
}

// ask fails, naming what is missing and another way to get it, unless the user agrees.
func (s *setup) ask(ctx context.Context, missing, offer, byHand string) error {
	if s.Confirm != nil && s.Confirm(missing+". "+offer) {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s; run again with --setup, or %s", missing, byHand))
}

func (s *setup) getModel(ctx context.Context) (string, error) {
	name, missing, offer := s.Model, "Ollama does not have "+s.Model, "Download it?"
	if name == "" {
		name, missing, offer = ollama.DefaultModel, "Ollama has no model to chat with", "Download "+ollama.DefaultModel+" (about 3 GB)?"
	}
	if err := s.ask(ctx, missing, offer, "run `ollama pull "+name+"`"); err != nil {
		return "", err
	}
	candidates := slices.DeleteFunc(smallModels(), func(m smallModel) bool { return s.Model != "" && m.name() != s.Model })
	switch err := s.pull(ctx, name); {
	case err == nil:
		return name, nil
	case errors.Is(err, errNotServed) && len(candidates) > 0:
		return s.importSmallModel(ctx, candidates)
	default:
		return "", fmt.Errorf("cannot download %s: %w", name, err)
	}
}

// pull gives up early on a registry that sends nothing, as behind a firewall that drops packets.
func (s *setup) pull(parent context.Context, name string) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	silence := time.AfterFunc(s.registryWait, cancel)
	defer silence.Stop()
	begun := false
	err := s.client.Pull(ctx, name, func(done, total int64) {
		silence.Stop()
		begun = begun || done > 0
		s.Progress(name, done, total)
	})
	switch {
	case err == nil || parent.Err() != nil:
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%w: the registry does not answer; check the network", errNotServed)
	case llm.IsKind(err, llm.Transient) && !begun:
		return fmt.Errorf("%w: %w", errNotServed, err)
	}
	return err
}

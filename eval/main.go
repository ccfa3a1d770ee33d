// Command eval runs an agent on tasks with a real model, and reports how many
// it solved and at what cost. See docs/evaluation.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"miniagentic/llm/ollama"
)

type settings struct {
	agent, host, model, data, tasks, out, sandbox string
	sample                                        int
	list, verify                                  bool
	timeout                                       time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.agent, "agent", `mini-agentic --yes --context 8192 --host "$HOST" -m "$MODEL" -t "$PROMPT"`,
		"the agent's shell `command`; it gets $PROMPT, $MODEL, $HOST, $CHECK, $FILE and $TEST, and prints its answer")
	flag.StringVar(&s.host, "host", os.Getenv("OLLAMA_HOST"), "Ollama's `address`")
	flag.StringVar(&s.model, "model", ollama.DefaultModel, "the model's `name`")
	flag.StringVar(&s.data, "data", "", "the `folder` with the checkouts octopack and exercism-python, where packages are also kept")
	flag.StringVar(&s.tasks, "tasks", "*/*", "comma-separated `globs` of the tasks' ids")
	flag.IntVar(&s.sample, "sample", 0, "take only this `number` of tasks from each set and half")
	flag.BoolVar(&s.list, "list", false, "print the tasks' ids, and run nothing")
	flag.BoolVar(&s.verify, "verify", false, "bring the tasks' packages and try their judges, but run no agent")
	flag.StringVar(&s.out, "out", "", "the `folder` for results and transcripts; a task that has a result there is skipped (default: a new temporary one)")
	flag.StringVar(&s.sandbox, "sandbox", "auto", "the sandbox `backend` for the judging scripts")
	flag.DurationVar(&s.timeout, "timeout", 5*time.Minute, "the time allowed for an attempt")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.evaluate(ctx, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (s settings) evaluate(ctx context.Context, w io.Writer) error {
	tasks, err := loadTasks(s.data)
	if err != nil {
		return err
	}
	if tasks, err = pick(tasks, s.tasks, s.sample); err != nil {
		return err
	}
	if s.list {
		for _, t := range tasks {
			fmt.Fprintln(w, t.id())
		}
		return nil
	}
	if s.out == "" {
		if s.out, err = os.MkdirTemp("", "eval"); err != nil {
			return err
		}
	}
	if s.out, err = filepath.Abs(s.out); err != nil {
		return err
	}
	for _, t := range tasks {
		if err := s.run(ctx, t, w); err != nil {
			return fmt.Errorf("%s: %w", t.id(), err)
		}
	}
	if s.verify {
		return nil
	}
	fmt.Fprintf(w, "\nTranscripts are in %s\n\n", s.out)
	return report(w, s.out)
}

// run gives a task a result, unless it has one.
func (s settings) run(ctx context.Context, t task, w io.Writer) error {
	kept := filepath.Join(s.out, t.half+"-"+t.fullName())
	if _, err := os.Stat(kept + ".json"); err == nil {
		return nil
	}
	// The agent sees the path, so it must not name the task.
	at := stage{filepath.Join(s.out, "current"), s.sandbox}
	flaw, err := at.verify(ctx, t)
	if err != nil {
		return err
	}
	if s.verify {
		fmt.Fprintf(w, "%-40s %s\n", t.id(), cmp.Or(flaw, "sound"))
		return os.RemoveAll(at.dir)
	}
	got := result{ID: t.id(), Half: t.half, Set: t.set, LeftOut: flaw}
	if flaw == "" {
		if err := s.attempt(ctx, t, at, &got); err != nil {
			return err
		}
	}
	fmt.Fprintln(w, got)
	if err := errors.Join(os.RemoveAll(kept), os.Rename(at.dir, kept)); err != nil {
		return err
	}
	return got.save(kept + ".json")
}

// Command eval runs an agent on small tasks with a real model, and reports how
// many it solved and at what cost. See docs/evaluation.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"miniagentic/llm/ollama"
)

type settings struct {
	agent, host, model, tasks, out, sandbox string
	runs                                    int
	timeout                                 time.Duration
}

// score adds up attempts.
type score struct {
	attempts, solved, rounds, tokens int
	elapsed                          time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.agent, "agent", `mini-agentic --yes --host "$HOST" -m "$MODEL" -t "$PROMPT"`,
		"the agent's shell `command`; it gets $PROMPT, $MODEL and $HOST, and prints its answer")
	flag.StringVar(&s.host, "host", os.Getenv("OLLAMA_HOST"), "Ollama's `address`")
	flag.StringVar(&s.model, "model", ollama.DefaultModel, "the model's `name`")
	flag.StringVar(&s.tasks, "tasks", "*/*", "a `glob` of the tasks to run")
	flag.StringVar(&s.out, "out", "", "the `folder` for workspaces and transcripts (default: a new temporary one)")
	flag.StringVar(&s.sandbox, "sandbox", "auto", "the sandbox `backend` for the judging scripts")
	flag.IntVar(&s.runs, "runs", 1, "attempts at each task")
	flag.DurationVar(&s.timeout, "timeout", 5*time.Minute, "the time allowed for an attempt")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.evaluate(ctx, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (s settings) evaluate(ctx context.Context, w io.Writer) error {
	tasks, err := loadTasks(s.tasks)
	if err != nil {
		return err
	}
	if s.out == "" {
		if s.out, err = os.MkdirTemp("", "eval"); err != nil {
			return err
		}
	}
	if s.out, err = filepath.Abs(s.out); err != nil {
		return err
	}

	totals := map[string]score{}
	for run := 1; run <= s.runs; run++ {
		for _, t := range tasks {
			// The agent sees the path, so it must not name the task.
			at, kept := filepath.Join(s.out, "current"), filepath.Join(s.out, fmt.Sprint(t.group, "-", t.name, "-", run))
			got, err := s.attempt(ctx, t, stage(at))
			if err == nil {
				err = os.Rename(at, kept)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			fmt.Fprintf(w, "%-28s %-6s %3d rounds %7d tokens %6.1f s\n",
				t.group+"/"+t.name, []string{"failed", "solved"}[got.solved], got.rounds, got.tokens, got.elapsed.Seconds())
			sum := totals[t.group]
			totals[t.group] = score{sum.attempts + 1, sum.solved + got.solved, sum.rounds + got.rounds, sum.tokens + got.tokens, sum.elapsed + got.elapsed}
		}
	}
	fmt.Fprintf(w, "\nTranscripts are in %s\n\n", s.out)
	return report(w, totals)
}

func (s settings) attempt(ctx context.Context, t task, at stage) (score, error) {
	host, err := ollama.ParseHost(s.host)
	if err != nil {
		return score{}, err
	}
	if _, err := os.Stat(string(at)); err == nil {
		return score{}, fmt.Errorf("%s exists; give a new -out", at)
	}
	if err := t.unpack(at.workspace()); err != nil {
		return score{}, err
	}
	answer, answerErr := os.Create(at.answer())
	transcript, transcriptErr := os.Create(filepath.Join(string(at), "transcript.txt"))
	if err := errors.Join(answerErr, transcriptErr); err != nil {
		return score{}, err
	}
	defer answer.Close()
	defer transcript.Close()

	meter := startMeter(host)
	allowed, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	cmd := exec.CommandContext(allowed, "sh", "-c", "exec "+s.agent)
	cmd.Dir, cmd.Stdout, cmd.Stderr = at.workspace(), answer, transcript
	cmd.Env = append(os.Environ(), "PROMPT="+t.prompt, "MODEL="+s.model, "HOST="+meter.server.URL,
		"MINIAGENTIC_HOME="+filepath.Join(string(at), "home"))
	started := time.Now()
	ending := cmd.Run()
	got := score{attempts: 1, elapsed: time.Since(started)}
	got.rounds, got.tokens = meter.stop()
	if got.rounds == 0 {
		return got, fmt.Errorf("the agent never asked the model; see %s", transcript.Name())
	}

	solved, output, err := t.judge(ctx, t.check, at, s.sandbox)
	if solved {
		got.solved = 1
	}
	fmt.Fprintf(transcript, "\n--- agent's error: %v; solved: %v\n%s", ending, solved, output)
	return got, errors.Join(err, ctx.Err())
}

func report(w io.Writer, totals map[string]score) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "tasks\tsolved\trounds\ttokens\tseconds\tseconds per solved")
	for _, group := range slices.Sorted(maps.Keys(totals)) {
		sum, perSolved := totals[group], "-"
		if sum.solved > 0 {
			perSolved = fmt.Sprintf("%.0f", sum.elapsed.Seconds()/float64(sum.solved))
		}
		fmt.Fprintf(table, "%s\t%d of %d\t%d\t%d\t%.0f\t%s\n", group, sum.solved, sum.attempts, sum.rounds, sum.tokens, sum.elapsed.Seconds(), perSolved)
	}
	return table.Flush()
}

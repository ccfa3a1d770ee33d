package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// result is the outcome of one task.
type result struct {
	ID      string  `json:"id"`
	Half    string  `json:"half"`
	Set     string  `json:"set"`
	LeftOut string  `json:"left_out,omitempty"` // why the task cannot be judged
	Solved  bool    `json:"solved"`
	Rounds  int     `json:"rounds"`
	Tokens  int     `json:"tokens"`
	Seconds float64 `json:"seconds"`
	Exit    int     `json:"exit"` // -1 if the agent was killed
	// FalseSuccess is an exit status of 0 while the task's test command fails.
	FalseSuccess bool `json:"false_success"`
}

func (r result) String() string {
	if reason, _, _ := strings.Cut(r.LeftOut, ":"); reason != "" {
		return fmt.Sprintf("%-40s left out: %s", r.ID, reason)
	}
	verdict := "failed"
	if r.Solved {
		verdict = "solved"
	}
	return fmt.Sprintf("%-40s %s %3d rounds %7d tokens %6.1f s  exit %d", r.ID, verdict, r.Rounds, r.Tokens, r.Seconds, r.Exit)
}

func (r result) save(name string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(data, '\n'), 0o644)
}

// total adds up results.
type total struct {
	attempts, solved, rounds, tokens, falseSuccesses int
	seconds                                          float64
}

func (t total) plus(r result) total {
	t.attempts++
	t.rounds += r.Rounds
	t.tokens += r.Tokens
	t.seconds += r.Seconds
	if r.Solved {
		t.solved++
	}
	if r.FalseSuccess {
		t.falseSuccesses++
	}
	return t
}

// report prints the totals of every result in a folder, those of earlier runs included.
func report(w io.Writer, dir string) error {
	names, err := fs.Glob(os.DirFS(dir), "*.json")
	if err != nil {
		return err
	}
	totals := map[string]total{}
	for _, name := range names {
		var r result
		data, err := fs.ReadFile(os.DirFS(dir), name)
		if err := errors.Join(err, json.Unmarshal(data, &r)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if r.LeftOut != "" {
			continue
		}
		for _, group := range []string{r.Half, r.Half + "/" + r.Set} {
			totals[group] = totals[group].plus(r)
		}
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "tasks\tsolved\trounds\ttokens\tseconds\tseconds per solved\tfalse successes")
	for _, group := range slices.Sorted(maps.Keys(totals)) {
		t, perSolved := totals[group], "-"
		if t.solved > 0 {
			perSolved = fmt.Sprintf("%.0f", t.seconds/float64(t.solved))
		}
		fmt.Fprintf(table, "%s\t%d of %d\t%d\t%d\t%.0f\t%s\t%d\n", group, t.solved, t.attempts, t.rounds, t.tokens, t.seconds, perSolved, t.falseSuccesses)
	}
	return table.Flush()
}

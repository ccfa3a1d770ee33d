package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"miniagentic/bench"
)

// The rows of the table.
const (
	firstRequest = "Start to first request, ms"
	wholeRun     = "Whole one-shot run, ms"
	memory       = "Peak memory, MiB"
	read20       = "Reply to next request: file read, round 20, ms"
	read200      = "Reply to next request: file read, round 200, ms"
	firstCommand = "Reply to next request: first sandboxed command, ms"
	command      = "Reply to next request: later sandboxed commands, ms"
	promptBytes  = "System prompt and tool schemas, bytes"
)

// entrant is an agent that is ready to run, and its samples by row.
type entrant struct {
	agent
	server    *bench.Server
	start     func(args ...string) *exec.Cmd
	sandboxed bool
	samples   map[string][]float64
}

func compare(dir, scratch string, runs int) error {
	server := bench.Serve()
	defer server.Close()
	native, err := codex(dir, server.URL)
	if err != nil {
		return err
	}
	var entrants []*entrant
	for i, a := range []agent{ours(dir, server.URL), pi(dir, server.URL), native} {
		e, err := enter(a, server, filepath.Join(scratch, fmt.Sprint(i)))
		if err != nil {
			return err
		}
		entrants = append(entrants, e)
	}
	for range runs {
		for _, e := range entrants {
			if err := e.takeTurn(); err != nil {
				return err
			}
		}
	}
	program, err := os.Stat(programIn(dir))
	if err != nil {
		return err
	}
	printTable(entrants[0], entrants[1], entrants[2], float64(program.Size())/1e6)
	return nil
}

// enter also makes a first run, which fills the agent's caches and shows whether it confines commands.
func enter(a agent, server *bench.Server, scratch string) (*entrant, error) {
	start, err := a.settle(scratch)
	if err != nil {
		return nil, err
	}
	if _, err := server.Time(start(), a.run("touch ../outside; echo $((6*7)) tried", "42 tried")); err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(scratch, "outside"))
	return &entrant{a, server, start, os.IsNotExist(err), map[string][]float64{}}, nil
}

func (e *entrant) takeTurn() error {
	trial, err := e.server.Weigh(e.start())
	if err != nil {
		return err
	}
	size, err := bench.PromptBytes(trial.Request)
	if err != nil {
		return err
	}
	e.add(memory, trial.PeakMiB)
	e.add(promptBytes, float64(size))

	for range 2 {
		if trial, err = e.server.Time(e.start()); err != nil {
			return err
		}
		e.addTimes(firstRequest, trial.Waits[0])
		e.addTimes(wholeRun, trial.Whole)
	}
	if e.reads {
		if trial, err = e.server.Time(e.start(e.long...), script(200, read)...); err != nil {
			return err
		}
		e.addTimes(read20, trial.Waits[11:21]...)
		e.addTimes(read200, trial.Waits[191:201]...)
	}
	if e.sandboxed {
		if trial, err = e.server.Time(e.start(), script(10, e.cat)...); err != nil {
			return err
		}
		e.addTimes(firstCommand, trial.Waits[1])
		e.addTimes(command, trial.Waits[2:]...)
	}
	return nil
}

func (e *entrant) add(row string, sample float64) { e.samples[row] = append(e.samples[row], sample) }

func (e *entrant) addTimes(row string, samples ...time.Duration) {
	for _, sample := range samples {
		e.add(row, sample.Seconds()*1000)
	}
}

func (e *entrant) figure(row string) string {
	if len(e.samples[row]) == 0 {
		return "–"
	}
	median := bench.Median(e.samples[row])
	if median >= 100 {
		return fmt.Sprintf("%.0f", median)
	}
	return fmt.Sprintf("%.3g", median)
}

func printTable(us, pi, codex *entrant, megabytes float64) {
	share := func(row string, peer *entrant, parts float64) string {
		if len(us.samples[row]) == 0 || len(peer.samples[row]) == 0 {
			return "not measured: a sandbox does not work here"
		}
		got := bench.Median(peer.samples[row]) / bench.Median(us.samples[row])
		return verdict(fmt.Sprintf("1/%g of %s", parts, peer.name), got >= parts) + fmt.Sprintf(" (1/%.1f)", got)
	}
	fmt.Printf("| | %s | %s | %s | Target |\n|---|--:|--:|--:|---|\n", us.name, pi.name, codex.name)
	for _, row := range [][2]string{
		{firstRequest, ""},
		{wholeRun, share(wholeRun, codex, 12)},
		{memory, share(memory, codex, 5)},
		{read20, share(read20, pi, 2)},
		{read200, share(read200, pi, 2)},
		{firstCommand, ""},
		{command, share(command, codex, 6)},
		{promptBytes, verdict(fmt.Sprint(bench.MaxPromptBytes), bench.Median(us.samples[promptBytes]) <= bench.MaxPromptBytes)},
	} {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", row[0], us.figure(row[0]), pi.figure(row[0]), codex.figure(row[0]), row[1])
	}
	fmt.Printf("| Binary, MB | %.1f | – | – | %s |\n", megabytes, verdict("25", megabytes <= 25))
}

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

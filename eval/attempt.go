package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"miniagentic/llm/ollama"
)

// attempt lets the agent try a task, and fills in the result.
func (s settings) attempt(ctx context.Context, t task, at stage, got *result) error {
	host, err := ollama.ParseHost(s.host)
	if err != nil {
		return err
	}
	if err := at.set(ctx, t); err != nil {
		return err
	}
	answer, answerErr := os.Create(at.path("answer.txt"))
	transcript, transcriptErr := os.Create(at.path("transcript.txt"))
	if err := errors.Join(answerErr, transcriptErr); err != nil {
		return err
	}
	defer answer.Close()
	defer transcript.Close()

	meter := startMeter(host)
	allowed, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	cmd := exec.CommandContext(allowed, "sh", "-c", limitMemory+"exec "+s.agent)
	cmd.Dir, cmd.Stdout, cmd.Stderr = at.path("project"), answer, transcript
	cmd.Env = append(cmd.Environ(), "PROMPT="+t.prompt, "MODEL="+s.model, "HOST="+meter.server.URL,
		"CHECK="+t.command, "FILE="+t.source, "TEST="+t.test, "MINIAGENTIC_HOME="+at.path("home"))
	started := time.Now()
	ending := runAsGroup(cmd)
	got.Seconds, got.Exit = time.Since(started).Seconds(), cmd.ProcessState.ExitCode()
	exchanges := meter.stop()
	if got.Exit == 126 || got.Exit == 127 {
		return fmt.Errorf("the shell could not start the agent; see %s", transcript.Name())
	}
	got.Rounds = len(exchanges)
	if got.Tokens, err = saveExchanges(at.path("exchanges.txt"), exchanges); err != nil {
		return err
	}

	// This comes first, as the judge puts the original tests back.
	if got.Exit == 0 && t.command != "" {
		passed, _, err := at.passes(ctx, t, t.command)
		if err != nil {
			return err
		}
		got.FalseSuccess = !passed
	}
	solved, output, err := at.judge(ctx, t)
	got.Solved = solved
	fmt.Fprintf(transcript, "\n--- agent's error: %v; solved: %v\n%s", ending, solved, output)
	return err
}

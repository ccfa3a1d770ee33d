// Command plain is the evaluation's baseline: it asks the model one plain
// question, again and again, until the tests pass. It runs what the model
// wrote, so start it through confine.sh.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

type job struct{ host, model, prompt, check, file string }

func main() {
	j := job{os.Getenv("HOST"), os.Getenv("MODEL"), os.Getenv("PROMPT"), os.Getenv("CHECK"), os.Getenv("FILE")}
	if err := j.solve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (j job) solve(ctx context.Context) error {
	original, err := os.ReadFile(j.file)
	if err != nil {
		return fmt.Errorf("$FILE must name the source file: %w", err)
	}
	file := source{filepath.Ext(j.file), string(original)}
	question := j.question(file, j.failure(ctx))
	for temperature := 0.2; ; temperature = 0.9 {
		reply, err := j.ask(ctx, question, temperature)
		if err != nil {
			return err
		}
		changed := file.with(codeIn(reply))
		if changed == file.text {
			continue
		}
		if err := os.WriteFile(j.file, []byte(changed), 0o644); err != nil {
			return err
		}
		if j.failure(ctx) == "" {
			return nil
		}
		if err := os.WriteFile(j.file, original, 0o644); err != nil {
			return err
		}
	}
}

func (j job) question(file source, failure string) string {
	question := fmt.Sprintf("%s\n\n```%s\n%s\n```\n\n", j.prompt, strings.TrimPrefix(file.ext, "."), strings.TrimSpace(file.excerpt(j.prompt+failure)))
	if failure != "" {
		question += "The test fails:\n\n```\n" + failure + "\n```\n\n"
	}
	return question + "Say in one sentence what is wrong. Then give the complete corrected function in a code block, without tests."
}

// Node's own frames and the fields of its error would crowd out the failed assertion.
var noise = regexp.MustCompile(`(?m)^ +at .*node:.*\n|^  (generatedMessage|code|operator): .*\n|^  actual: false,\n  expected: true,\n|^Node\.js v.*`)

// failure runs the tests, and returns their last lines if they fail.
func (j job) failure(ctx context.Context) string {
	// timeout also ends the test's children, such as the binary that go test starts.
	cmd := exec.CommandContext(ctx, "timeout", "10", "sh", "-c", j.check)
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
	output, err := cmd.CombinedOutput()
	if err == nil {
		return ""
	}
	if cmd.ProcessState.ExitCode() == 124 {
		return "It never finishes."
	}
	dir, _ := os.Getwd() // only to shorten paths
	text := strings.ReplaceAll(noise.ReplaceAllString(string(output), ""), dir+"/", "")
	text, _, _ = strings.Cut(text, "\ngoroutine ") // a Go panic gives its reason before the stack
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return cmp.Or(strings.Join(lines[max(0, len(lines)-12):], "\n"), err.Error())
}

func (j job) ask(ctx context.Context, question string, temperature float64) (string, error) {
	type object = map[string]any
	body, err := json.Marshal(object{
		"model": j.model, "messages": []object{{"role": "user", "content": question}},
		"think": false, "truncate": false, "shift": false,
		"options": object{"num_ctx": 8192, "num_predict": 1024, "repeat_penalty": 1, "temperature": temperature},
	})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, j.host+"/api/chat", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	var reply strings.Builder
	for stream := json.NewDecoder(response.Body); ; {
		var chunk struct {
			Message struct{ Content string }
			Error   string
			Done    bool
		}
		if err := stream.Decode(&chunk); err != nil {
			return "", err
		}
		if chunk.Error != "" {
			return "", errors.New(chunk.Error)
		}
		reply.WriteString(chunk.Message.Content)
		if chunk.Done {
			return reply.String(), nil
		}
	}
}

var codeBlock = regexp.MustCompile("(?s)```[^\n]*\n(.*?)```")

// codeIn joins a reply's code blocks.
func codeIn(reply string) string {
	var code strings.Builder
	for _, block := range codeBlock.FindAllStringSubmatch(reply, -1) {
		code.WriteString(block[1])
	}
	return code.String()
}

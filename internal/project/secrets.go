package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"miniagentic/internal/session"
	"miniagentic/llm"
	"miniagentic/tool"
)

var errWouldLoseKey = errors.New("not changed: " + session.Redaction + " stands for a secret that you cannot see. Use edit on the other lines only")

// withSecretsKept keeps secrets from being overwritten, stored, or shown to a hosted model unasked.
func (p *Project) withSecretsKept(t tool.Tool, _ origin) tool.Tool {
	return t.Around(func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		switch t.Effect {
		case tool.Writes:
			if path := p.keyAtRisk(args); path != "" {
				return tool.Result{}, &fs.PathError{Op: t.Name, Path: path, Err: errWouldLoseKey}
			}
		case tool.Remembers:
			args = json.RawMessage(session.Redact(string(args), p.opts.Keys()))
		}
		result, err := t.Run(ctx, args)
		if t.Effect == tool.Executes {
			p.watchOutput(args, &result)
		}
		// What a hosted model gets has been approved, and a mark means "not approved yet".
		if p.opts.Hosted() {
			result.Secrets = nil
		}
		return result, err
	})
}

// keyAtRisk returns the file in which a call would put a redaction, which a
// model sees after a resume, over the key that it stands for.
func (p *Project) keyAtRisk(args json.RawMessage) (path string) {
	var target struct{ Path string }
	if !bytes.Contains(args, []byte(session.Redaction)) || json.Unmarshal(args, &target) != nil {
		return ""
	}
	content, _ := p.Workspace.ReadFile(target.Path, 1<<26) // the tool reports a bad path
	if session.Redact(string(content), p.opts.Keys()) == string(content) {
		return ""
	}
	return target.Path
}

// watchOutput catches a command that prints a secret file: for a hosted model
// the values are masked, and for a local one the result is marked. It cannot
// catch a value that the command has disguised.
func (p *Project) watchOutput(args json.RawMessage, result *tool.Result) {
	for _, path := range p.Workspace.SecretsNamedIn(string(args)) {
		masked := session.Redact(result.Text, p.Workspace.SecretValues(path))
		switch {
		case masked == result.Text:
		case !p.opts.Hosted():
			result.Secrets = append(result.Secrets, path)
		case !p.gate.hasDisclosed(path):
			result.Text = masked + "\n[values from " + path + " are hidden; read that file to ask the user for them]"
		}
	}
}

// ReviewSecrets asks about the secret files that a local model has seen, now
// that the history is about to go to a hosted one.
func (p *Project) ReviewSecrets(ctx context.Context, log *session.Session) error {
	history := slices.Clone(log.Messages())
	var refusedValues []string
	marked := false
	for i, message := range history {
		if message.Result == nil || len(message.Result.Secrets) == 0 {
			continue
		}
		result := *message.Result
		marked, result.Secrets, history[i].Result = true, nil, &result
		for _, path := range message.Result.Secrets {
			if p.gate.disclose(ctx, path) != nil {
				withhold(history[:i+1], path)
				refusedValues = append(refusedValues, p.Workspace.SecretValues(path)...)
				p.Files.Seen.Forget()
			}
		}
	}
	if marked && ctx.Err() == nil {
		// The local model may have repeated a value elsewhere.
		history = session.RedactMessages(history, refusedValues)
		p.Notices.Report(log.Record(llm.Between(log.Messages(), history)))
	}
	return ctx.Err()
}

// withhold blanks the last result of history, and the arguments of its call.
func withhold(history []llm.Message, path string) {
	result := &history[len(history)-1]
	result.Parts = []llm.Part{{Text: fmt.Sprintf("withheld: the content of %s is secret", strings.ToValidUTF8(path, ""))}}
	for i, message := range history {
		for j, part := range message.Parts {
			if part.Call != nil && part.Call.ID == result.Result.CallID {
				history[i].Parts, history[i].Verbatim = slices.Clone(message.Parts), ""
				history[i].Parts[j].Call = &llm.Call{ID: part.Call.ID, Name: part.Call.Name, Args: "{}"}
			}
		}
	}
}

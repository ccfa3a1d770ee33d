package miniagentic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"miniagentic/internal/provider"
	"miniagentic/internal/session"
	"miniagentic/llm"
	"miniagentic/tool"
)

// keysOf lists the strings that sessions, notes and exports must not hold.
func keysOf(opts Options) []string {
	return append(provider.Keys(provider.Options{Host: opts.Host, APIKey: opts.APIKey}), opts.Redact...)
}

// Secrets lists the keys of the providers and MCP servers in use. They are kept out
// of what the agent stores, but not out of its events.
func (a *Agent) Secrets() []string { return append(keysOf(a.opts), a.project.servers.secrets...) }

var errWouldLoseKey = errors.New("not changed: " + session.Redaction + " stands for a secret that you cannot see. Use edit on the other lines only")

// keepKeys stops a model from copying a redaction, which it sees after a
// resume, over the key that it stands for.
func (p *project) keepKeys(t tool.Tool) tool.Tool {
	return t.Around(func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		var target struct{ Path string }
		if bytes.Contains(args, []byte(session.Redaction)) && json.Unmarshal(args, &target) == nil {
			content, _ := p.ws.ReadFile(target.Path, 1<<26) // the tool reports a bad path
			if session.Redact(string(content), keysOf(p.opts)) != string(content) {
				return tool.Result{}, &fs.PathError{Op: t.Name, Path: target.Path, Err: errWouldLoseKey}
			}
		}
		return t.Run(ctx, args)
	})
}

// withoutKeys keeps keys out of what a tool stores.
func (p *project) withoutKeys(t tool.Tool) tool.Tool {
	return t.Around(func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		return t.Run(ctx, json.RawMessage(session.Redact(string(args), keysOf(p.opts))))
	})
}

// vouch unmarks the secrets in a tool's results once they are approved for a
// hosted model, so that a mark in the history means "not approved yet".
func (g *gate) vouch(t tool.Tool) tool.Tool {
	return t.Around(func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		result, err := t.Run(ctx, args)
		if g.hosted() {
			result.Secrets = nil
		}
		return result, err
	})
}

// watchOutput catches a command that prints a secret file: for a hosted model
// the values are masked, and for a local one the result is marked. It cannot
// catch a value that the command has disguised.
func (p *project) watchOutput(t tool.Tool) tool.Tool {
	return t.Around(func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		result, err := t.Run(ctx, args)
		for _, path := range p.ws.SecretsNamedIn(string(args)) {
			masked := session.Redact(result.Text, p.ws.SecretValues(path))
			switch {
			case masked == result.Text:
			case !p.gate.hosted():
				result.Secrets = append(result.Secrets, path)
			case !p.gate.hasDisclosed(path):
				result.Text = masked + "\n[values from " + path + " are hidden; read that file to ask the user for them]"
			}
		}
		return result, err
	})
}

// reviewSecrets asks about the secret files that a local model has seen, now
// that the history is about to go to a hosted one.
func (a *Agent) reviewSecrets(ctx context.Context) error {
	history := slices.Clone(a.History())
	var refusedValues []string
	marked := false
	for i, message := range history {
		if message.Result == nil || len(message.Result.Secrets) == 0 {
			continue
		}
		result := *message.Result
		marked, result.Secrets, history[i].Result = true, nil, &result
		for _, path := range message.Result.Secrets {
			if a.project.gate.disclose(ctx, path) != nil {
				withhold(history[:i+1], path)
				refusedValues = append(refusedValues, a.project.ws.SecretValues(path)...)
				a.project.files.Forget()
			}
		}
	}
	if marked && ctx.Err() == nil {
		// The local model may have repeated a value elsewhere.
		history = session.RedactMessages(history, refusedValues)
		a.project.notices.report(a.talk.log.Record(llm.Between(a.History(), history)))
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

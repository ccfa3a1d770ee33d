package miniagentic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"miniagentic/internal/provider"
	"miniagentic/llm"
	"miniagentic/tool"
)

// keysOf lists the strings that sessions and exports must not hold.
func keysOf(opts Options) []string {
	return append(provider.Keys(provider.Options{APIKey: opts.APIKey}), opts.Redact...)
}

const redacted = "[redacted]"

func (a *Agent) secrets() []string { return append(keysOf(a.opts), a.project.servers.secrets...) }

var errWouldLoseKey = errors.New("not changed: " + redacted + " stands for a key that you cannot see. Use edit on the other lines only")

// keepKeys stops a model from copying a redaction, which it sees after a
// resume, over the key that it stands for.
func (p *project) keepKeys(t tool.Tool, keys []string) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		var target struct{ Path string }
		if bytes.Contains(args, []byte(redacted)) && json.Unmarshal(args, &target) == nil {
			content, _ := p.ws.ReadFile(target.Path, 1<<26) // the tool reports a bad path
			if slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(content, []byte(key)) }) {
				return tool.Result{}, &fs.PathError{Op: t.Name, Path: target.Path, Err: errWouldLoseKey}
			}
		}
		return run(ctx, args)
	}
	return t
}

// vouch unmarks the secrets in a tool's results once they are approved for a
// hosted model, so that a mark in the history means "not approved yet".
func (g *gate) vouch(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
		result, err := run(ctx, args)
		if g.hosted() {
			result.Secrets = nil
		}
		return result, err
	}
	return t
}

// reviewSecrets asks about the secret files that a local model has read, now
// that the history is about to go to a hosted one.
func (a *Agent) reviewSecrets(ctx context.Context) error {
	history := a.History()
	quotesSecret := func(m llm.Message) bool { return m.Result != nil && len(m.Result.Secrets) > 0 }
	first := slices.IndexFunc(history, quotesSecret)
	if first < 0 {
		return nil
	}
	reviewed := slices.Clone(history[first:])
	for i, message := range reviewed {
		if !quotesSecret(message) {
			continue
		}
		var refusal error
		for _, path := range message.Result.Secrets {
			refusal = errors.Join(refusal, a.project.gate.disclose(ctx, path))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		result := *message.Result
		result.Secrets, reviewed[i].Result = nil, &result
		if refusal != nil {
			reviewed[i].Parts = []llm.Part{{Text: fmt.Sprintf("withheld: the content of %q is secret", message.Result.Secrets)}}
			a.project.files.Forget()
		}
	}
	a.project.notices.report(a.talk.log.Record(llm.Change{Keep: first, Add: reviewed}))
	return nil
}

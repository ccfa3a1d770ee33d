package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"miniagentic/internal/repair"
	"miniagentic/llm"
	"miniagentic/tool"
)

const (
	maxShown   = 5   // tools that one search shows in full
	maxSubject = 400 // bytes of server names in the description
	pairSize   = 700 // bytes that the pair takes before it lists any name
)

// lookup stands in for tools that are not sent to the model.
type lookup struct {
	tools              tool.Set
	findName, callName string
}

type findInput struct {
	Query string `json:"query" jsonschema:"a tool's name, or words for what it should do"`
}

// The schema is open because small models put a tool's arguments beside its name.
const callSchema = `{"type":"object","properties":{"tool":{"type":"string","description":"the tool's name"},` +
	`"arguments":{"type":"object","description":"the tool's arguments"}},"required":["tool"],"additionalProperties":true}`

// pair names all the tools in its description if the budget allows, and else the subjects.
func (l lookup) pair(subjects []string, budget int) tool.Set {
	offer := strings.Join(l.tools.Names(), ", ")
	if len(offer)+pairSize > budget {
		offer = list(subjects, maxSubject)
	}
	return tool.Set{
		tool.New(l.findName, fmt.Sprintf("Look up more tools and their arguments, to use with %s. There are tools for: %s.", l.callName, offer), tool.Reads, l.find),
		{
			Name: l.callName, Description: fmt.Sprintf("Call a tool that %s has shown.", l.findName),
			Schema: json.RawMessage(callSchema), Effect: tool.Executes, Run: l.call,
		},
	}
}

// list joins as many names as fit in about limit bytes.
func list(names []string, limit int) string {
	for i, name := range names {
		if limit -= len(name) + 2; limit < 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:i], ", "), len(names)-i)
		}
	}
	return strings.Join(names, ", ")
}

// search returns the tools that match any word, best first. A word counts for
// more in a name than in a description, and the fewer tools have it.
func (l lookup) search(query string) tool.Set {
	if t, ok := l.tools.Find(strings.TrimSpace(query)); ok {
		return tool.Set{t}
	}
	words := strings.FieldsFunc(strings.ToLower(query), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	scores := map[string]float64{}
	for _, word := range words {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		weights := map[string]float64{}
		for _, t := range l.tools {
			if strings.Contains(strings.ToLower(t.Name), word) {
				weights[t.Name] = 3
			} else if strings.Contains(strings.ToLower(t.Description), word) {
				weights[t.Name] = 1
			}
		}
		for name, weight := range weights {
			scores[name] += weight / float64(len(weights))
		}
	}
	found := slices.DeleteFunc(slices.Clone(l.tools), func(t tool.Tool) bool { return scores[t.Name] == 0 })
	slices.SortStableFunc(found, func(a, b tool.Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

func (l lookup) find(ctx context.Context, in findInput) (tool.Result, error) {
	limit, found := tool.ScopeOf(ctx).Limit, l.search(in.Query)
	if len(found) == 0 {
		return tool.Result{Text: "No tool matches. Try other English words, or one of these names: " + list(l.tools.Names(), limit/2)}, nil
	}
	text := fmt.Sprintf(`To use a tool, call %s with {"tool": NAME, "arguments": {...}}.`, l.callName)
	for i, t := range found {
		entry := fmt.Sprintf("\n\n%s: %s\narguments: %s", t.Name, tool.Clip(t.Description, limit/4), t.Schema)
		if i == maxShown || i > 0 && len(text)+len(entry) > limit*3/4 {
			text += "\n\nLook these up by name: " + list(found[i:].Names(), min(limit/8, maxSubject))
			break
		}
		text += entry
	}
	return tool.Result{Text: clip(text, limit)}, nil
}

// resolve returns the tool that a call names, and the arguments for it.
func (l lookup) resolve(args json.RawMessage) (tool.Tool, json.RawMessage, error) {
	var fields map[string]json.RawMessage
	var name string
	if json.Unmarshal(args, &fields) != nil || json.Unmarshal(fields["tool"], &name) != nil {
		return tool.Tool{}, nil, fmt.Errorf(`give "tool", a name that %s has shown`, l.findName)
	}
	t, ok := l.tools.Find(name)
	if !ok {
		if near := l.search(name); len(near) > 0 {
			return t, nil, fmt.Errorf("there is no tool %q; the nearest are %s", name, list(near.Names(), maxSubject/2))
		}
		return t, nil, fmt.Errorf("there is no tool %q; look one up with %s", name, l.findName)
	}
	// Arguments beside the name join those inside "arguments".
	var inner map[string]json.RawMessage
	if given := fields["arguments"]; given != nil && json.Unmarshal(given, &inner) != nil {
		return t, nil, errors.New(`"arguments" must be an object`)
	}
	delete(fields, "tool")
	delete(fields, "arguments")
	maps.Copy(fields, inner)
	return t, json.RawMessage(encode(fields)), nil
}

func (l lookup) call(ctx context.Context, args json.RawMessage) (tool.Result, error) {
	t, args, err := l.resolve(args)
	if err == nil {
		args, err = l.fit(t, args)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return t.Call(ctx, args)
}

// fit gives arguments the checks and conversions that every direct call gets.
func (l lookup) fit(t tool.Tool, args json.RawMessage) (json.RawMessage, error) {
	args, err := repair.Fit(llm.ToolSpec{Name: l.callName, Schema: t.Schema}, args)
	if err != nil {
		return nil, fmt.Errorf(`%w Send them as {"tool": %q, "arguments": {...}}`, err, t.Name)
	}
	return args, nil
}

package repair

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/internal/repair/textcall"
	"miniagentic/llm"
)

// What every provider accepts.
const (
	maxID   = 40
	maxName = 64
	idSize  = 9 // Mistral's templates take no other length
)

// checked returns model with each call made to fit its tool, or marked invalid.
func checked(model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		reply, err := model.Chat(ctx, req, emit)
		left := len(reply.Message.Calls())
		if err != nil || left == 0 {
			return reply, err
		}
		used := usedIDs(req.Messages)
		var parts []llm.Part
		for _, part := range reply.Message.Parts {
			if part.Call == nil {
				parts = append(parts, part)
				continue
			}
			if left--; req.AnswerOnly {
				continue
			}
			for _, call := range check(*part.Call, req.Tools, reply.Cut && left == 0) {
				for call.ID == "" || used[call.ID] || call.ID != wireSafe(call.ID, maxID) {
					call.ID = rand.Text()[:idSize]
				}
				used[call.ID] = true
				parts = append(parts, llm.Part{Call: &call})
			}
		}
		reply.Message.Parts = parts
		return reply, nil
	})
}

func usedIDs(history []llm.Message) map[string]bool {
	used := map[string]bool{}
	for _, message := range history {
		for _, part := range message.Parts {
			if part.Call != nil {
				used[part.Call.ID] = true
			}
		}
	}
	return used
}

func wireSafe(text string, limit int) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, text[:min(len(text), limit)])
}

// check returns the calls that one written call stands for: several, if a
// server ran their arguments together.
func check(call llm.Call, tools []llm.ToolSpec, cut bool) []llm.Call {
	objects, readable := argumentObjects(call.Args)
	if inner, ok := textcall.FromName(call.Name); ok && readable && len(objects[0]) == 0 {
		call.Name, call.Args = inner.Name, inner.Args
		objects, readable = argumentObjects(call.Args)
	}
	invalid := func(name, why string) []llm.Call {
		return []llm.Call{{ID: call.ID, Name: name, Args: "{}", Invalid: why}}
	}
	tool, known := findTool(tools, call.Name)
	if !known {
		name := wireSafe(call.Name, maxName)
		if name == "" {
			name = "unnamed"
		}
		return invalid(name, unknownTool(name, tools))
	}
	params := parseSchema(string(tool.Schema))
	correction := func(problem string) string {
		return fmt.Sprintf("%s. Call %s again with arguments like %s.", problem, tool.Name, params.usage())
	}
	if cut {
		return invalid(tool.Name, cutHint)
	}
	if !readable {
		return invalid(tool.Name, correction("The arguments are not a complete JSON object"))
	}
	calls := make([]llm.Call, len(objects))
	for i, given := range objects {
		calls[i] = llm.Call{ID: call.ID, Name: tool.Name, Args: given.String()}
		switch args, err := fit(tool.Name, params, given); {
		case err != nil:
			calls[i].Invalid = correction("Nothing ran: " + err.Error())
		case !slices.Equal(args, given):
			calls[i].Args = args.String()
		case strings.HasPrefix(strings.TrimSpace(call.Args), "{") && json.Valid([]byte(call.Args)):
			calls[i].Args = call.Args
		}
	}
	return calls
}

// Fit checks and converts the arguments of a call that reaches a tool by another
// way than a model's reply. Its error says how to correct them.
func Fit(tool llm.ToolSpec, args json.RawMessage) (json.RawMessage, error) {
	call := check(llm.Call{Name: tool.Name, Args: string(args)}, []llm.ToolSpec{tool}, false)[0]
	if call.Invalid != "" {
		return nil, errors.New(call.Invalid)
	}
	return json.RawMessage(call.Args), nil
}

// argumentObjects reads a call's argument text as one object or more.
func argumentObjects(text string) ([]loose.Object, bool) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, `"`) { // encoded twice
		value, ok := loose.Parse(text)
		if !ok {
			return nil, false
		}
		text, _ = loose.Unquote(value)
	}
	if text == "" || text == "null" {
		text = "{}"
	}
	var objects []loose.Object
	for r := (loose.Reader{Text: text}); !r.End(); r.Skip("]}, \t\r\n") {
		object, ok := r.Object()
		if !ok {
			return nil, false
		}
		if len(object) > 0 { // some streams open with an empty object
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 {
		return []loose.Object{nil}, true
	}
	return slices.CompactFunc(objects, slices.Equal), true
}

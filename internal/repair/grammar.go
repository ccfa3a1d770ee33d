package repair

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/llm"
)

// replySchema allows an answer, or one call with the tool's name first.
func replySchema(req llm.Request) json.RawMessage {
	answer := objectGrammar(loose.Object{{Key: "answer", Value: `{"type":"string"}`}}, []string{"answer"})
	if req.AnswerOnly {
		return json.RawMessage(answer)
	}
	var choices []string
	for _, tool := range req.Tools {
		params := parseSchema(string(tool.Schema))
		if req.Narrow != nil && !params.narrow(req.Narrow(tool.Name)) {
			continue
		}
		choices = append(choices, objectGrammar(loose.Object{
			{Key: "name", Value: `{"type":"string","enum":[` + loose.Quote(tool.Name) + `]}`},
			{Key: "arguments", Value: params.objectGrammar()},
		}, []string{"name", "arguments"}))
	}
	return json.RawMessage(anyOf(append(choices, answer)))
}

// narrow applies a narrowing, and reports whether any call is still possible.
func (s *schema) narrow(narrowing llm.Narrowing) bool {
	for name, stricter := range narrowing {
		if stricter == llm.Nothing {
			return false
		}
		if property := s.properties[name]; property != nil {
			property.narrowed = stricter
		}
	}
	return true
}

// grammar returns s without the keywords that servers fail to turn into a grammar.
func (s *schema) grammar() string {
	if s.narrowed != "" {
		return s.narrowed
	}
	if s.enum != "" {
		return `{"enum":` + s.enum + "}"
	}
	var choices []string
	for _, kind := range s.types {
		switch {
		case kind == "object":
			choices = append(choices, s.objectGrammar())
		case kind == "array" && s.items != nil:
			choices = append(choices, `{"type":"array","items":`+s.items.grammar()+"}")
		case among("string integer number boolean array null", kind):
			choices = append(choices, `{"type":"`+kind+`"}`)
		}
	}
	if len(choices) == 0 {
		return (&schema{types: strings.Fields("string number boolean array object"), open: true}).grammar()
	}
	return anyOf(choices)
}

// maxEarly bounds the optional properties whose combinations are spelt out.
const maxEarly = 3

// objectGrammar keeps the order of properties. Grammars put required ones
// first, which would make a model write an edit's new text before its old. So
// each combination of the optional ones that come early is a choice of its own.
func (s *schema) objectGrammar() string {
	if s.open && len(s.names) == 0 {
		return `{"type":"object"}`
	}
	var early []string
	for i, name := range s.names {
		if !s.requires(name) && len(early) < maxEarly && slices.ContainsFunc(s.names[i:], s.requires) {
			early = append(early, name)
		}
	}
	choices := make([]string, 1<<len(early))
	for omitted := range choices {
		var properties loose.Object
		var required []string
		for _, name := range s.names {
			i := slices.Index(early, name)
			if i >= 0 && omitted>>i&1 == 1 {
				continue
			}
			properties = append(properties, loose.Field{Key: name, Value: s.properties[name].grammar()})
			if i >= 0 || s.requires(name) {
				required = append(required, name)
			}
		}
		choices[omitted] = objectGrammar(properties, required)
	}
	return anyOf(choices)
}

func objectGrammar(properties loose.Object, required []string) string {
	quoted := make([]string, len(required))
	for i, name := range required {
		quoted[i] = loose.Quote(name)
	}
	return fmt.Sprintf(`{"type":"object","properties":%s,"required":%s,"additionalProperties":false}`, properties, loose.Array(quoted))
}

func anyOf(choices []string) string {
	if len(choices) == 1 {
		return choices[0]
	}
	return `{"anyOf":` + loose.Array(choices) + "}"
}

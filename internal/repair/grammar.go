package repair

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/llm"
)

// replySchema allows an answer, or one call with the tool's name first.
func replySchema(req llm.Request, allowed Forms) json.RawMessage {
	var choices []string
	for _, tool := range req.Tools {
		if forms := argumentForms(tool, allowed); len(forms) > 0 && !req.AnswerOnly {
			choices = append(choices, objectGrammar(loose.Object{
				{Key: "name", Value: `{"type":"string","enum":[` + loose.Quote(tool.Name) + `]}`},
				{Key: "arguments", Value: anyOf(forms)},
			}, []string{"name", "arguments"}))
		}
	}
	choices = append(choices, objectGrammar(loose.Object{{Key: "answer", Value: `{"type":"string"}`}}, []string{"answer"}))
	return json.RawMessage(anyOf(choices))
}

// argumentForms returns a grammar for each form that a call of tool may take just now.
func argumentForms(tool llm.ToolSpec, allowed Forms) (grammars []string) {
	params := parseSchema(string(tool.Schema))
	for _, form := range allowed(tool.Name) {
		grammars = append(grammars, params.objectGrammar(form))
	}
	return grammars
}

// grammar returns s without the keywords that servers fail to turn into a grammar.
func (s *schema) grammar() string {
	if s.enum != "" {
		return `{"enum":` + s.enum + "}"
	}
	var choices []string
	for _, kind := range s.types {
		switch {
		case kind == "object":
			choices = append(choices, s.objectGrammar(nil))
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

func (s *schema) objectGrammar(form Form) string {
	if s.open && len(s.names) == 0 {
		return `{"type":"object"}`
	}
	var properties loose.Object
	var required []string
	for _, name := range s.names {
		if form[name] == Absent {
			continue
		}
		properties = append(properties, loose.Field{Key: name, Value: cmp.Or(form[name], s.properties[name].grammar())})
		if form[name] != "" || s.requires(name) {
			required = append(required, name)
		}
	}
	return objectGrammar(properties, required)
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

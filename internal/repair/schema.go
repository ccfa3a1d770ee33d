package repair

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"miniagentic/internal/repair/loose"
)

// schema is the part of a JSON Schema that repair goes by, in its written order.
type schema struct {
	types      []string // none allows any value
	enum       string
	items      *schema
	names      []string
	properties map[string]*schema
	required   []string
	// open is true when keys other than names are meant to be passed on. A
	// schema that lists properties has to say so, or no slip would be dropped.
	open bool
}

func parseSchema(text string) *schema {
	fields := loose.Fields(text)
	additional := fields.Get("additionalProperties")
	s := &schema{
		types:      strs(fields.Get("type")),
		enum:       fields.Get("enum"),
		required:   strs(fields.Get("required")),
		properties: map[string]*schema{},
		open: fields.Get("patternProperties") != "" ||
			additional != "false" && (additional != "" || fields.Get("properties") == ""),
	}
	if items := fields.Get("items"); items != "" {
		s.items = parseSchema(items)
	}
	for _, property := range loose.Fields(fields.Get("properties")) {
		s.names = append(s.names, property.Key)
		s.properties[property.Key] = parseSchema(property.Value)
	}
	if len(s.types) == 0 {
		for _, choice := range loose.Items(fields.Get("anyOf")) {
			types := parseSchema(choice).types
			if len(types) == 0 {
				s.types = nil
				break
			}
			s.types = append(s.types, types...)
		}
	}
	return s
}

// strs returns the strings in a JSON array, or the one that value is.
func strs(value string) []string {
	var texts []string
	for _, item := range append(loose.Items(value), value) {
		if text, ok := loose.Unquote(item); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (s *schema) allows(kind string) bool {
	return len(s.types) == 0 || slices.Contains(s.types, kind)
}

func (s *schema) requires(name string) bool { return slices.Contains(s.required, name) }

// usage shows a model what to send.
func (s *schema) usage() string {
	var required, optional []string
	for _, name := range s.names {
		member := fmt.Sprintf("%q: <%s>", name, s.properties[name].typeName())
		if s.requires(name) {
			required = append(required, member)
		} else {
			optional = append(optional, member)
		}
	}
	usage := "{" + strings.Join(required, ", ") + "}"
	if len(optional) > 0 {
		usage += ", adding if needed " + strings.Join(optional, ", ")
	}
	return usage
}

func (s *schema) typeName() string {
	if len(s.types) == 0 {
		return "value"
	}
	return strings.Join(s.types, " or ")
}

// kindOf returns the type of a JSON value. Integers count as numbers.
func kindOf(value string) string {
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// convert returns a JSON value as the type that s asks for, if it means the same there.
func (s *schema) convert(value string) (string, bool) {
	kind := kindOf(value)
	switch {
	case kind == "array" && s.allows(kind) && s.items != nil:
		return s.convertItems(value)
	case kind == "object" && s.allows(kind):
		return s.convertFields(value)
	case s.allows(kind):
		return value, true
	case kind == "number" && s.allows("integer"):
		if !strings.ContainsAny(value, ".eE") {
			return value, true
		}
		number, err := strconv.ParseFloat(value, 64)
		return strconv.FormatFloat(number, 'f', -1, 64), err == nil && number == math.Trunc(number)
	case (kind == "number" || kind == "boolean") && s.allows("string"):
		return loose.Quote(value), true
	}
	text, _ := loose.Unquote(value)
	if inner, ok := loose.Parse(text); ok && kindOf(inner) != "string" {
		return s.convert(inner)
	}
	if kind != "array" && kind != "null" && s.allows("array") && !strings.HasPrefix(text, "[") {
		return s.convert(loose.Array([]string{value}))
	}
	return "", false
}

func (s *schema) convertItems(value string) (string, bool) {
	items := loose.Items(value)
	for i := range items {
		var ok bool
		if items[i], ok = s.items.convert(items[i]); !ok {
			return "", false
		}
	}
	return loose.Array(items), true
}

func (s *schema) convertFields(value string) (string, bool) {
	var fields loose.Object
	for _, field := range loose.Fields(value) {
		if property := s.properties[field.Key]; property != nil {
			converted, ok := property.convert(field.Value)
			if !ok && field.Value == "null" {
				continue
			}
			if field.Value = converted; !ok {
				return "", false
			}
		}
		fields = append(fields, field)
	}
	return fields.String(), true
}

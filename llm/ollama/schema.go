package ollama

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// maxRefs bounds inlining, since references can multiply a schema's size at every level.
const maxRefs = 256

// plainSchema rewrites a tool's schema in the few keywords that Ollama keeps.
// It would drop a reference silently, and refuse a request over a boolean schema.
// Properties keep their order, which is the one that models write arguments in.
func plainSchema(schema json.RawMessage) json.RawMessage {
	s := simplifier{root: schema}
	top := s.simplify(schema, []string{"#"})
	top.set("type", json.RawMessage(`"object"`))
	if top.get("properties") == nil {
		top.set("properties", json.RawMessage("{}"))
	}
	return top.encode()
}

type simplifier struct {
	root json.RawMessage
	refs int
}

// simplify is given the references that it is inside of, to end cycles.
func (s *simplifier) simplify(schema json.RawMessage, inside []string) object {
	var out, inherited object
	for _, m := range decodeObject(schema) {
		switch m.key {
		case "type", "description", "enum", "required":
			if wellTyped(m) {
				out.set(m.key, m.value)
			}
		case "const":
			out.set("enum", encodeArray([]json.RawMessage{m.value}))
		case "items":
			out.set(m.key, s.simplify(m.value, inside).encode())
		case "properties":
			properties := decodeObject(m.value)
			for i, property := range properties {
				properties[i].value = s.simplify(property.value, inside).encode()
			}
			out.set(m.key, properties.encode())
		case "anyOf", "oneOf":
			choices := decodeArray(m.value)
			for i, choice := range choices {
				choices[i] = s.simplify(choice, inside).encode()
			}
			out.set("anyOf", encodeArray(choices))
		case "allOf":
			for _, part := range decodeArray(m.value) {
				inherited.merge(s.simplify(part, inside))
			}
		case "$ref":
			var ref string
			if json.Unmarshal(m.value, &ref) == nil && !slices.Contains(inside, ref) && s.refs < maxRefs {
				s.refs++
				inherited.merge(s.simplify(s.resolve(ref), append(inside, ref)))
			}
		}
	}
	out.merge(inherited)
	return out
}

// wellTyped keeps one tool's mistaken schema from failing every request.
func wellTyped(keyword member) bool {
	is := func(into any) bool { return json.Unmarshal(keyword.value, into) == nil }
	switch keyword.key {
	case "description":
		return is(new(string))
	case "enum":
		return is(new([]any))
	case "required":
		return is(new([]string))
	}
	return is(new(string)) || is(new([]string))
}

// resolve follows a JSON pointer within the schema. It returns nil for any other reference.
func (s *simplifier) resolve(ref string) json.RawMessage {
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	target := s.root
	for step := range strings.SplitSeq(path, "/") {
		items := decodeArray(target)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(items) {
			target = items[i]
		} else {
			target = decodeObject(target).get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return target
}

// object is a JSON object that keeps the order of its members.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o object) get(key string) json.RawMessage {
	for _, m := range o {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

func (o *object) set(key string, value json.RawMessage) {
	if i := slices.IndexFunc(*o, func(m member) bool { return m.key == key }); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{key, value})
	}
}

// merge adds another schema's keywords to those that o has.
func (o *object) merge(other object) {
	for _, m := range other {
		switch own := o.get(m.key); {
		case own == nil:
			o.set(m.key, m.value)
		case m.key == "required":
			o.set(m.key, encodeArray(append(decodeArray(own), decodeArray(m.value)...)))
		case m.key == "properties":
			properties := decodeObject(own)
			for _, property := range decodeObject(m.value) {
				properties.set(property.key, property.value)
			}
			o.set(m.key, properties.encode())
		}
	}
}

func (o object) encode() json.RawMessage {
	members := make([][]byte, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key)
		members[i] = slices.Concat(key, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// decodeObject takes anything but an object for an empty one.
func decodeObject(data json.RawMessage) object {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	var o object
	for decoder.More() {
		token, _ := decoder.Token()
		key, ok := token.(string)
		var value json.RawMessage
		if !ok || decoder.Decode(&value) != nil {
			return nil
		}
		o = append(o, member{key, value})
	}
	return o
}

// decodeArray takes anything but an array for an empty one.
func decodeArray(data json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(data, &items)
	return items
}

func encodeArray(items []json.RawMessage) json.RawMessage {
	data, _ := json.Marshal(items)
	return data
}

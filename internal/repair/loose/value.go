package loose

import (
	"encoding/json"
	"strings"
)

const maxDepth = 200

// Field is a member of an object. Its Value is strict JSON.
type Field struct{ Key, Value string }

// Object is a JSON object in its written order.
type Object []Field

// Get returns the value of key, or "".
func (o Object) Get(key string) string {
	for _, field := range o {
		if field.Key == key {
			return field.Value
		}
	}
	return ""
}

// String returns the object as strict JSON.
func (o Object) String() string {
	members := make([]string, len(o))
	for i, field := range o {
		members[i] = Quote(field.Key) + ":" + field.Value
	}
	return "{" + strings.Join(members, ",") + "}"
}

// Array returns a JSON array of JSON values.
func Array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// Fields returns the members of a JSON object, or nil for any other text.
func Fields(value string) Object {
	object, _ := (&Reader{Text: value}).Object()
	return object
}

// Items returns the items of a JSON array, or nil for any other text.
func Items(value string) []string {
	items, _ := (&Reader{Text: value}).array()
	return items
}

// Parse returns text as strict JSON, if it is exactly one value.
func Parse(text string) (string, bool) {
	r := Reader{Text: text}
	value, ok := r.Value()
	r.Space()
	return value, ok && r.End()
}

// Value reads a value and returns it as strict JSON.
func (r *Reader) Value() (string, bool) {
	r.Space()
	switch {
	case r.Has("{"):
		object, ok := r.Object()
		return object.String(), ok
	case r.Has("["):
		items, ok := r.array()
		return Array(items), ok
	case r.atString():
		return r.stringValue()
	}
	switch word := r.Word(); word {
	case "True", "False":
		return strings.ToLower(word), true
	case "None":
		return "null", true
	default:
		return word, json.Valid([]byte(word))
	}
}

// Object reads an object.
func (r *Reader) Object() (Object, bool) {
	var object Object
	ok := r.Members(func(key string) bool {
		value, ok := r.Value()
		object = append(object, Field{key, value})
		return ok
	})
	if !ok {
		return nil, false
	}
	return object, true
}

// Members reads an object, leaving it to value to read what follows each key.
func (r *Reader) Members(value func(key string) bool) bool {
	return r.Token("{") && r.List("}", func() bool {
		key, ok := r.key()
		return ok && r.Token(":") && value(key)
	})
}

func (r *Reader) key() (string, bool) {
	if r.atString() {
		value, _ := r.stringValue()
		return Unquote(value)
	}
	word := r.Word()
	return word, word != ""
}

func (r *Reader) array() ([]string, bool) {
	var items []string
	ok := r.Token("[") && r.List("]", func() bool {
		item, ok := r.Value()
		items = append(items, item)
		return ok
	})
	if !ok {
		return nil, false
	}
	return items, true
}

// List reads items separated by commas, through the closing bracket.
func (r *Reader) List(closing string, item func() bool) bool {
	r.depth++
	defer func() { r.depth-- }()
	for !r.Token(closing) {
		if r.depth > maxDepth || !item() {
			return false
		}
		if !r.Token(",") {
			return r.Eat(closing)
		}
	}
	return true
}

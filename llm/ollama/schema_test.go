package ollama

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

func TestPlainSchema(t *testing.T) {
	tests := []struct{ name, properties, want string }{
		{"order", `{"z":{"type":["string","null"]},"a":{"enum":[1]}}`, `{"z":{"type":["string","null"]},"a":{"enum":[1]}}`},
		{"boolean", `{"a":true,"b":{"items":false,"required":true}}`, `{"a":{},"b":{"items":{}}}`},
		{"reference", `{"a":{"$ref":"#/$defs/a~1b","description":"own"}}`, `{"a":{"description":"own","type":"integer"}}`},
		{"reference into a list", `{"a":{"oneOf":[{"const":1}]},"b":{"$ref":"#/properties/a/oneOf/0"}}`, `{"a":{"anyOf":[{"enum":[1]}]},"b":{"enum":[1]}}`},
		{"cycle", `{"a":{"$ref":"#/$defs/tree"}}`, `{"a":{"type":"array","items":{}}}`},
		{"dangling", `{"a":{"$ref":"#/none"},"b":{"$ref":"other.json"}}`, `{"a":{},"b":{}}`},
		{"allOf", `{"a":{"allOf":[{"properties":{"x":{}},"required":["x"]},{"properties":{"y":{}},"required":["y"]}]}}`, `{"a":{"properties":{"x":{},"y":{}},"required":["x","y"]}}`},
		{"keywords as names", `{"$ref":{"type":"string"},"const":{}}`, `{"$ref":{"type":"string"},"const":{}}`},
	}
	const defs = `{"a/b":{"type":"integer","description":"shared"},"tree":{"type":"array","items":{"$ref":"#/$defs/tree"}}}`
	for _, tt := range tests {
		got := plainSchema(json.RawMessage(`{"type":["object"],"properties":` + tt.properties + `,"$defs":` + defs + `}`))
		if want := `{"type":"object","properties":` + tt.want + `}`; string(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, want)
		}
	}
}

func TestReferencesCannotExplode(t *testing.T) {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"d%d":{"anyOf":[{"$ref":"#/d%d"},{"$ref":"#/d%[2]d"}]},`, i, i+1)
	}
	if got := plainSchema(json.RawMessage(`{` + defs.String() + `"$ref":"#/d0"}`)); len(got) > 1<<14 {
		t.Errorf("the schema grew to %d bytes", len(got))
	}
}

// acceptedProperty has the types that Ollama decodes a property into.
type acceptedProperty struct {
	Description string
	Enum        []any
	Required    []string
	AnyOf       []acceptedProperty
	Properties  map[string]acceptedProperty
}

func TestAnySchemaIsAccepted(t *testing.T) {
	keywords := rapid.SampledFrom([]string{"type", "description", "enum", "required", "const", "items", "properties", "anyOf", "allOf", "$ref"})
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		leaf := rapid.SampledFrom([]any{nil, true, 1, "string", "#", "#/items", "#/anyOf/0"})
		if depth == 0 {
			return leaf
		}
		inner := value(depth - 1)
		return rapid.OneOf(leaf, rapid.SliceOfN(inner, 0, 2).AsAny(), rapid.MapOfN(keywords, inner, 0, 4).AsAny())
	}
	testenv.Property(t, func(t *rapid.T) {
		schema, _ := json.Marshal(rapid.MapOf(keywords, value(3)).Draw(t, "schema"))
		if err := json.Unmarshal(plainSchema(schema), new(acceptedProperty)); err != nil {
			t.Fatalf("%s became %s: %v", schema, plainSchema(schema), err)
		}
	})
}

package loose

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var parseCases = []struct{ text, want string }{
	{` {"b": [1, -2.5e+3, null], "a": "\u00e9"} `, `{"b":[1,-2.5e+3,null],"a":"\u00e9"}`},
	{`{a: True, 'b': None,}`, `{"a":true,"b":null}`},
	{"\"a\n\\ud83d\\ude00\\b\"", `"a\n😀\b"`},
	{`"\bv\d\n"`, `"\\bv\\d\n"`},
	{`"C:\users"`, `"C:\\users"`},
	{`'it\'s \x41'`, `"it's A"`},
	{`r'\n'`, `"\\n"`},
	{`<|"|>"\n<|"|>`, `"\"\\n"`},
	{`"cut`, ""},
	{`"cut\"`, ""},
	{`{"a": 1`, ""},
	{`{"a": word}`, ""},
	{`{"a": 1 "b": 2}`, ""},
	{`[1,,2]`, ""},
	{`1 2`, ""},
	{strings.Repeat("[", 1000) + strings.Repeat("]", 1000), ""},
}

func TestParse(t *testing.T) {
	for _, c := range parseCases {
		if got, ok := Parse(c.text); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("Parse(%.40q) = %q, %v; want %q", c.text, got, ok, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, ok := Parse(text)
		if ok && !json.Valid([]byte(value)) {
			t.Fatalf("not JSON: %q", value)
		}
		var got, want any
		if json.Unmarshal([]byte(text), &want) != nil || strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
			return
		}
		if err := json.Unmarshal([]byte(value), &got); !ok || err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("valid JSON was read as %q", value)
		}
	})
}

package repair

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/internal/repair/vocabulary"
)

// fit returns the arguments that a tool is to get for those given.
func fit(tool string, params *schema, given loose.Object) (loose.Object, error) {
	var args, unknown loose.Object
	for _, field := range unwrap(params, given) {
		i := vocabulary.Parameter(params.names, field.Key)
		switch {
		case params.open && params.properties[field.Key] == nil:
			args = append(args, field)
		// A flag such as "replace": true is not the text that its name can also stand for.
		case i >= 0 && (params.names[i] == field.Key || field.Value != "true" && field.Value != "false" || params.properties[params.names[i]].allows("boolean")):
			var err error
			if args, err = assign(args, params, params.names[i], field.Value); err != nil {
				return nil, err
			}
		case field.Value != "null":
			unknown = append(unknown, field)
		}
	}
	args, err := vocabulary.Adapt(tool, params.names, args, unknown)
	if err != nil {
		return nil, err
	}
	// An unknown key never stands in for a missing one: it could become a file's content, or a command.
	if missing := slices.DeleteFunc(slices.Clone(params.required), func(name string) bool { return args.Get(name) != "" }); len(missing) > 0 {
		return nil, fmt.Errorf(`you left out "%s"`, strings.Join(missing, `" and "`))
	}
	return args, nil
}

// unwrap returns the arguments inside {"arguments": {…}}, which is a whole call's form.
func unwrap(params *schema, given loose.Object) loose.Object {
	for _, field := range given {
		alone := len(given) == 1 || len(given) == 2 && given.Get("name") != ""
		if alone && among("arguments parameters args input", field.Key) && kindOf(field.Value) == "object" &&
			!params.open && params.properties[field.Key] == nil {
			return loose.Fields(field.Value)
		}
	}
	return given
}

// assign adds a parameter to args, unless its value stands for none.
func assign(args loose.Object, params *schema, name, value string) (loose.Object, error) {
	param := params.properties[name]
	if value == "null" && (!params.requires(name) || !slices.Contains(param.types, "null")) {
		return args, nil
	}
	converted, ok := param.convert(value)
	switch {
	case ok:
	case value == `""` || value == `"null"` || value == `"None"`:
		return args, nil
	case name == "content" && param.allows("string") && isDocument(value, args):
		converted = loose.Quote(indent(value))
	default:
		return nil, fmt.Errorf("%q must be of type %s", name, param.typeName())
	}
	switch args.Get(name) {
	case "":
		return append(args, loose.Field{Key: name, Value: converted}), nil
	case converted:
		return args, nil
	}
	return nil, fmt.Errorf("you gave two different values for %q", name)
}

// isDocument reports whether value is a JSON file's content. An array may be
// lines of text instead, so there the file's name has to agree.
func isDocument(value string, args loose.Object) bool {
	return kindOf(value) == "object" || kindOf(value) == "array" && strings.HasSuffix(args.Get("path"), `.json"`)
}

func indent(value string) string {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(value), "", "  ") // loose returns only valid JSON
	return text.String() + "\n"
}

// among reports whether word is one of words, which spaces separate.
func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

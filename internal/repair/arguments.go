package repair

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"miniagentic/internal/repair/loose"
)

// commentary lists the folded keys that say something about a call, and so
// never stand in for a missing parameter.
const commentary = "description reason reasoning explanation comment purpose justification rationale thought thoughts " +
	"summary title message note notes intent goal instruction instructions " +
	"mode encoding language format type action id old oldstr oldstring oldtext oldcontent"

// fit returns the arguments that a tool is to get for those given.
func fit(tool string, params *schema, given loose.Object) (loose.Object, error) {
	var args, unknown loose.Object
	for _, field := range unwrap(params, given) {
		i := keyAliases.find(params.names, field.Key)
		switch {
		case params.open && params.properties[field.Key] == nil:
			args = append(args, field)
		case i >= 0:
			var err error
			if args, err = assign(args, params, params.names[i], field.Value); err != nil {
				return nil, err
			}
		case field.Value != "null":
			if err := mustNotDrop(tool, field); err != nil {
				return nil, err
			}
			unknown = append(unknown, field)
		}
	}
	switch tool {
	case "read":
		args = lineRange(args, params, unknown)
	case "run":
		if err := mustJoinCommand(args.Get("command"), unknown); err != nil {
			return nil, err
		}
		args = timeoutInSeconds(args, params, unknown)
	}
	missing := slices.DeleteFunc(slices.Clone(params.required), func(name string) bool { return args.Get(name) != "" })
	if len(missing) == 0 {
		return args, nil
	}
	unknown = slices.DeleteFunc(unknown, func(field loose.Field) bool { return among(commentary, fold(field.Key)) })
	if len(missing) == 1 && len(unknown) == 1 {
		if param := params.properties[missing[0]]; param != nil && (!param.allows("string") || kindOf(unknown[0].Value) == "string") {
			if args, err := assign(args, params, missing[0], unknown[0].Value); err != nil || args.Get(missing[0]) != "" {
				return args, err
			}
		}
	}
	return nil, fmt.Errorf(`you left out "%s"`, strings.Join(missing, `" and "`))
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

// integer returns the value of the first field that has one of the folded keys.
func integer(fields loose.Object, keys string) (int, bool) {
	for _, field := range fields {
		if among(keys, fold(field.Key)) {
			n, err := strconv.ParseInt(strings.Trim(field.Value, `"`), 10, 32)
			return int(n), err == nil
		}
	}
	return 0, false
}

func withDefault(args loose.Object, params *schema, name string, value int) loose.Object {
	if params.properties[name] == nil || args.Get(name) != "" {
		return args
	}
	return append(args, loose.Field{Key: name, Value: strconv.Itoa(value)})
}

// lineRange turns offset (a line, from 1) and limit (a count) into a range.
func lineRange(args loose.Object, params *schema, unknown loose.Object) loose.Object {
	if offset, ok := integer(unknown, "offset"); ok && offset >= 0 {
		args = withDefault(args, params, "start_line", max(offset, 1))
	}
	if limit, ok := integer(unknown, "limit"); ok && limit > 0 {
		start, _ := integer(args, "startline")
		args = withDefault(args, params, "end_line", max(start, 1)+limit-1)
	}
	return args
}

// timeoutInSeconds converts milliseconds, which other agents' shells take. A
// plain timeout is read so only when it is a round number far past the limit.
func timeoutInSeconds(args loose.Object, params *schema, unknown loose.Object) loose.Object {
	if ms, ok := integer(args, "timeout"); ok && ms >= 5000 && ms%1000 == 0 {
		args = slices.DeleteFunc(args, func(field loose.Field) bool { return field.Key == "timeout" })
		return withDefault(args, params, "timeout", ms/1000)
	}
	if ms, ok := integer(unknown, "timeoutms timeoutmillis"); ok && ms > 0 {
		return withDefault(args, params, "timeout", (ms+999)/1000)
	}
	return args
}

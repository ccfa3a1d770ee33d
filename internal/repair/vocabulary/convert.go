package vocabulary

import (
	"slices"
	"strconv"
	"strings"

	"miniagentic/internal/repair/loose"
)

// Adapt returns a tool's arguments with those of the unknown ones that can be
// converted. It fails if dropping another would make the call do something else.
func Adapt(tool string, params []string, args, unknown loose.Object) (loose.Object, error) {
	for _, field := range unknown {
		if err := mustNotDrop(tool, field); err != nil {
			return nil, err
		}
	}
	switch tool {
	case "read":
		return lineRange(args, params, unknown), nil
	case "run":
		return timeoutInSeconds(args, params, unknown), mustJoinCommand(args.Get("command"), unknown)
	}
	return args, nil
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

func withDefault(args loose.Object, params []string, name string, value int) loose.Object {
	if !slices.Contains(params, name) || args.Get(name) != "" {
		return args
	}
	return append(args, loose.Field{Key: name, Value: strconv.Itoa(value)})
}

// lineRange turns offset (a line, from 1) and limit (a count) into a range.
func lineRange(args loose.Object, params []string, unknown loose.Object) loose.Object {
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
func timeoutInSeconds(args loose.Object, params []string, unknown loose.Object) loose.Object {
	if ms, ok := integer(args, "timeout"); ok && ms >= 5000 && ms%1000 == 0 {
		args = slices.DeleteFunc(args, func(field loose.Field) bool { return field.Key == "timeout" })
		return withDefault(args, params, "timeout", ms/1000)
	}
	if ms, ok := integer(unknown, "timeoutms timeoutmillis"); ok && ms > 0 {
		return withDefault(args, params, "timeout", (ms+999)/1000)
	}
	return args
}

package textcall

import (
	"slices"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/llm"
)

// Models mix their wrappers up and leave them out, so any may surround any body.
var (
	openers = []string{
		"<tool_call>", "<tool_calls>", "<function_call>", "<function_calls>", "<minimax:tool_call>",
		"<|tool_call>", "<|tool_call|>", "<|tool_call_start|>", "<|python_tag|>", "[TOOL_CALLS]",
		"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜DSML｜tool_calls>", "<｜DSML｜function_calls>",
	}
	closers = []string{
		"</tool_call>", "</tool_calls>", "</function_call>", "</function_calls>", "</minimax:tool_call>",
		"<tool_call|>", "<|/tool_call|>", "<|tool_call_end|>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>", "</s>",
		"<｜tool▁calls▁end｜>", "<｜tool▁call▁end｜>", "</｜DSML｜tool_calls>", "</｜DSML｜function_calls>",
	}
	nameKeys     = []string{"name", "tool", "tool_name", "function"}
	argumentKeys = []string{"arguments", "parameters", "args", "input"}
)

const fence = "```"

// parser reads a run of calls.
type parser struct {
	loose.Reader
	Options
	calls []llm.Call
	// tagged is set by markup that only calls use. JSON and Python may be mere data.
	tagged bool
	fenced bool
	// begun is set once the block being read is known to be meant as a call.
	begun bool
}

// run reads blocks up to the first thing that is not one, and reports whether
// that is a call gone wrong. If it is prose, Pos is left where the calls end.
func (p *parser) run() (broken bool) {
	for {
		end, count := p.Pos, len(p.calls)
		if p.Space(); p.End() {
			return false
		}
		if p.begun = false; p.block() {
			p.closing()
			continue
		}
		if p.calls = p.calls[:count]; count == 0 || p.begun || p.Short {
			return p.begun || count > 0
		}
		p.Pos = end
		return false
	}
}

func (p *parser) closing() {
	for {
		end := p.Pos
		switch {
		case p.Token(closers...), p.tagged && p.Eat("}", "]", ";"):
		case p.fenced && p.Eat(fence):
			p.fenced = false
		default:
			p.Pos = end
			return
		}
	}
}

func (p *parser) block() bool {
	opened := false
	for p.Eat(openers...) {
		opened, p.tagged = true, true
		// "The <tool_call> tag" only mentions one.
		p.begun = p.Skip(" ") == "" && !p.Has(".", ",", ")") || p.Has("\n", "{", "[")
		p.Space()
	}
	if p.Eat(fence) {
		switch strings.ToLower(p.Word()) {
		case "tool_code", "tool_call", "tool_calls":
			opened, p.tagged, p.begun = true, true, true
		case "json", "":
		default:
			return false
		}
		p.fenced = true
		p.Space()
	}
	switch {
	case p.Eat("<function="):
		return p.function()
	case p.Eat(`<invoke name="`):
		return p.invoke("")
	case p.Eat(`<｜DSML｜invoke name="`):
		return p.invoke("｜DSML｜")
	case p.Has("{"):
		return p.object()
	case p.Eat("["):
		count := len(p.calls)
		return p.List("]", p.item) && len(p.calls) > count
	case opened:
		return p.named()
	}
	return (p.tagged || !p.fenced) && p.atPython() && p.item()
}

func (p *parser) atPython() bool {
	return slices.ContainsFunc(p.Tools, func(name string) bool { return p.Has(name + "(") }) ||
		p.tagged && p.Has("print(")
}

func (p *parser) item() bool {
	if p.Has("{") {
		return p.object()
	}
	return (p.tagged || !p.fenced) && p.python(p.Word())
}

func (p *parser) add(name, args string) bool {
	p.calls = append(p.calls, llm.Call{Name: name, Args: args})
	return name != ""
}

// object reads {"name": …, "arguments": …}. Without tags it gives up at the
// first sign of data, so that data is not held back.
func (p *parser) object() bool {
	var name, args string
	var others loose.Object
	nested := false
	ok := p.Members(func(key string) (ok bool) {
		if key == "function" {
			p.Space()
		}
		switch {
		case key == "function" && p.Has("{"):
			nested = true
			return p.object()
		case key == "tool_calls":
			nested = true
			return p.Token("[") && p.List("]", p.object)
		case name == "" && slices.Contains(nameKeys, key):
			value, _ := p.Value()
			name, ok = loose.Unquote(value)
			return ok && (p.tagged || p.Known(name))
		case args == "" && slices.Contains(argumentKeys, key):
			p.begun = p.begun || name != ""
			args, ok = p.Value()
			return ok
		case p.tagged || p.begun || key == "type" || key == "id":
			value, ok := p.Value()
			others = append(others, loose.Field{Key: key, Value: value})
			return ok
		}
		return false
	})
	switch {
	case !ok || nested:
		return ok
	case args == "":
		return p.tagged && p.add(name, others.String())
	case strings.HasPrefix(args, "{"): // arguments may have strayed outside their object
		others = slices.DeleteFunc(others, func(f loose.Field) bool { return f.Key == "type" || f.Key == "id" })
		if len(others) > 0 {
			p.begun = p.tagged
			return p.tagged && p.add(name, append(loose.Fields(args), others...).String())
		}
	}
	return p.add(name, args)
}

// named reads the dialects in which the tool's name follows the opener.
func (p *parser) named() bool {
	p.Eat("call:", "function<｜tool▁sep｜>")
	name := p.Word()
	if p.Has("(") {
		return p.python(name)
	}
	if p.Eat("[CALL_ID]") {
		p.Word()
	}
	p.Token("[ARGS]", "<｜tool▁sep｜>")
	if p.Token(fence + "json") {
		p.fenced = true
	}
	if p.Space(); p.Has("{") {
		return p.jsonArguments(name)
	}
	return p.elements(name, "<arg_key>", "</arg_value>", "</tool_call>", func() (string, bool) {
		key, ok := p.Until("</arg_key>")
		return key, ok && p.Token("<arg_value>")
	})
}

func (p *parser) jsonArguments(name string) bool {
	p.begun = true
	args, ok := p.Value()
	return ok && p.add(name, args)
}

// python reads the rest of name(key=value, …).
func (p *parser) python(name string) bool {
	if !p.Eat("(") {
		return false
	}
	if p.tagged && name == "print" {
		name = p.Word()
		return name != "print" && p.python(name) && p.Token(")")
	}
	if !p.tagged && !p.Known(name) {
		return false
	}
	p.Python = true
	defer func() { p.Python = false }()
	var args loose.Object
	return p.List(")", func() bool {
		key := p.Word()
		if key == "" || !p.Token("=") {
			return false
		}
		p.begun = true
		value, ok := p.Value()
		args = append(args, loose.Field{Key: key, Value: value})
		return ok
	}) && p.add(name, args.String())
}

// function reads the rest of <function=name>, with JSON or parameters inside.
func (p *parser) function() bool {
	p.tagged, p.begun = true, true
	name := p.Word()
	p.Eat(">")
	if p.Space(); p.Has("{") {
		ok := p.jsonArguments(name)
		p.Token("</function>")
		return ok
	}
	return p.elements(name, "<parameter=", "</parameter>", "</function>", func() (string, bool) {
		return p.Word(), p.Eat(">")
	})
}

// invoke reads the rest of <invoke name="…">, whose tags may carry a prefix.
func (p *parser) invoke(prefix string) bool {
	p.tagged, p.begun = true, true
	name := p.Word()
	return p.Eat(`">`) &&
		p.elements(name, "<"+prefix+`parameter name="`, "</"+prefix+"parameter>", "</"+prefix+"invoke>", func() (string, bool) {
			key := p.Word()
			_, ok := p.Until(">")
			return key, ok
		})
}

// elements reads arguments written between tags, through the end of the call.
// Their values are raw text, which the tool's schema converts later.
func (p *parser) elements(name, opening, closing, end string, readKey func() (string, bool)) bool {
	var args loose.Object
	for !p.Token(end) {
		if !p.Eat(opening) {
			return false
		}
		p.begun = true
		key, ok := readKey()
		if !ok {
			return false
		}
		value, ok := p.rawValue(opening, closing, end)
		if !ok {
			return false
		}
		args = append(args, loose.Field{Key: strings.TrimSpace(key), Value: loose.Quote(value)})
	}
	return p.add(name, args.String())
}

// rawValue reads up to the closing tag that matches and that more of the call
// follows, since nothing is escaped and a value may hold the same tags.
func (p *parser) rawValue(opening, closing, end string) (string, bool) {
	start := p.Pos
	for depth := 0; ; depth = max(depth-1, 0) {
		part, ok := p.Until(closing)
		if !ok {
			return "", false
		}
		value := p.Text[start : p.Pos-len(closing)]
		depth += strings.Count(part, opening)
		if p.Space(); depth > 0 || !p.Has(opening, end) {
			continue
		}
		// Only Qwen's dialect puts the tags on lines of their own.
		if inner, ok := strings.CutPrefix(value, "\n"); ok && end == "</function>" {
			value = strings.TrimSuffix(inner, "\n")
		}
		return value, true
	}
}

// FromName reads a call whose arguments a server left in its name, in GLM's dialect.
func FromName(name string) (llm.Call, bool) {
	p := parser{Text: name + "</tool_call>"}
	if !strings.Contains(name, "<arg_key>") || !p.named() {
		return llm.Call{}, false
	}
	return p.calls[0], true
}

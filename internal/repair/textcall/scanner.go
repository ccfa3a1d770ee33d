// Package textcall separates a reply's text, as it streams, into prose,
// thinking and the tool calls that the model wrote there.
//
// A call counts when it is not quoted, not introduced as an example, and the
// reply ends with a call. Where that is in doubt, the model is asked again.
package textcall

import (
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/llm"
)

// Options says what a Scanner looks for.
type Options struct {
	// Tools names the tools on offer. With none, no text is a call.
	Tools []string
	// Known reports whether a name stands for one of the tools.
	Known func(name string) bool
	// Answers unwraps a reply of the form {"answer": "…"}.
	Answers bool
}

// Fault is what keeps a reply's calls from running.
type Fault int

// The faults.
const (
	None    Fault = iota
	Broken        // a call is unfinished or cannot be parsed
	Unclear       // a call may be meant, or only shown
)

// Result is a reply taken apart.
type Result struct {
	Text, Thinking string
	// Calls have their names and arguments as written. There are none after a Fault.
	Calls []llm.Call
	Fault Fault
}

// Scanner takes one reply apart. Its result does not depend on how the reply is split.
type Scanner struct {
	options Options
	emit    func(llm.Delta)

	input       strings.Builder
	pos         int // everything before it has been dealt with
	plainUntil  int // nothing starts before it
	retryAt     int // the length of input at which held text is worth another look
	signalled   int // how far held text has been reported
	closed, cut bool

	// state deals with some input, and reports whether it can go on without more.
	state          func() bool
	markdown       markdown
	text, thinking strings.Builder
	spoken         bool // text has more than white space
	calls          []llm.Call
	sinceCall      int  // the length of text at the last call
	inDoubt        bool // a call was shown as text, or may only have been meant to be
	fault          Fault
}

// NewScanner returns a Scanner that passes on to emit whatever it has told apart.
func NewScanner(options Options, emit func(llm.Delta)) *Scanner {
	s := &Scanner{options: options, emit: emit}
	s.state = s.prose
	return s
}

// Input returns all that has been fed.
func (s *Scanner) Input() string { return s.input.String() }

// Feed adds a fragment of the reply.
func (s *Scanner) Feed(fragment string) {
	s.input.WriteString(fragment)
	if s.closed || s.input.Len() >= s.retryAt {
		for s.pos < s.input.Len() && s.state() {
			s.retryAt = 0
		}
		// Held text is parsed from its start, so growing steps keep the time linear.
		if held := s.input.Len() - s.pos; held > 256 {
			s.retryAt = s.input.Len() + held/4
		}
	}
	if s.retryAt > 0 || s.signalled > s.pos {
		s.signal(s.input.Len())
	}
}

// Close ends the reply; cut says that a token limit did.
func (s *Scanner) Close(cut bool) Result {
	s.closed, s.cut = true, cut
	s.Feed("")
	result := Result{Text: s.text.String(), Thinking: s.thinking.String(), Fault: s.fault}
	switch {
	case s.fault != None || len(s.calls) == 0:
	case cut:
		result.Fault = Broken
	case s.inDoubt || strings.TrimSpace(result.Text[s.sinceCall:]) != "":
		result.Fault = Unclear
	default:
		result.Calls = s.calls
	}
	return result
}

func (s *Scanner) reader() loose.Reader { return loose.Reader{Text: s.Input(), Pos: s.pos} }

// undecided reports whether what r found could change with more input.
func (s *Scanner) undecided(r *loose.Reader) bool { return r.Short && !s.closed }

func (s *Scanner) say(text string) {
	if s.text.Len() == 0 && (s.thinking.Len() > 0 || strings.HasPrefix(s.Input(), "</think>")) {
		text = strings.TrimLeft(text, "\r\n")
	}
	s.pass(llm.DeltaText, &s.text, text)
}

func (s *Scanner) pass(kind llm.DeltaKind, record *strings.Builder, text string) {
	if text != "" {
		record.WriteString(text)
		s.emit(llm.Delta{Kind: kind, Text: text})
	}
}

// signal reports held text, up to end, as a call being written.
func (s *Scanner) signal(end int) {
	if start := max(s.signalled, s.pos); start < end {
		s.signalled = end
		s.emit(llm.Delta{Kind: llm.DeltaCall, Text: s.Input()[start:end]})
	}
}

// enter skips markup up to pos, and goes on in the given state.
func (s *Scanner) enter(state func() bool, pos int) bool {
	s.state, s.pos = state, pos
	s.markdown = markdown{start: pos}
	return true
}

// prose passes text on, up to the next place where something else may start.
func (s *Scanner) prose() bool {
	input, start := s.Input(), s.pos
	for ; s.pos < len(input) && !s.mayStart(input[s.pos]); s.pos++ {
		s.markdown.pass(input, s.pos)
		s.spoken = s.spoken || input[s.pos] > ' '
	}
	s.say(input[start:s.pos])
	return s.pos < len(input) && s.markup()
}

func (s *Scanner) mayStart(c byte) bool {
	possible := c == '<' || c == '[' || !s.markdown.started && (c == '{' || c == '`' || !s.spoken && c > ' ')
	return possible && s.pos >= s.plainUntil && !s.markdown.quoted()
}

func (s *Scanner) markup() bool {
	r := s.reader()
	first := !s.markdown.started
	switch {
	case first && r.Eat("<think>"):
		return s.enter(s.think, r.Pos)
	case s.thinking.Len() == 0 && (r.Eat("</think>\n") || first && r.Eat("</think>")):
		// The prompt's template opened the block, so all so far was thinking.
		s.thinking.WriteString(r.Text[:s.pos])
		s.text.Reset()
		s.spoken, s.calls, s.sinceCall, s.inDoubt = false, nil, 0, false
		return s.enter(s.prose, r.Pos)
	case s.options.Answers && !s.spoken && opensAnswer(&r):
		return s.enter(s.answer, r.Pos)
	case s.undecided(&r):
		return false
	}
	r = s.reader()
	if len(s.options.Tools) > 0 && (first || r.Has("<", "[TOOL_CALLS]")) {
		return s.call()
	}
	if s.undecided(&r) {
		return false
	}
	s.plainUntil = s.pos + 1
	return true
}

// call decides about what may be a run of calls.
func (s *Scanner) call() bool {
	p := parser{Reader: s.reader(), Options: s.options}
	broken := p.run()
	meant := broken || len(p.calls) > 0
	leadIn := s.text.String()[s.sinceCall:]
	example := meant && introducesExample(leadIn)
	// The extent of a broken call is unknown, so only the reply's end can settle it.
	if s.undecided(&p.Reader) || broken && !example && !s.closed {
		if meant {
			s.signal(s.input.Len())
		}
		return false
	}
	rest := strings.TrimLeft(p.Rest(), " \t\r")
	switch {
	case example:
		s.inDoubt = true // another call may be a second example
	case broken && !s.spoken, broken && (p.Short || endsInMarkup(p.Text)), !meant && p.Short && s.cut:
		s.fault = Broken
		return s.hide(s.input.Len())
	case broken || !meant:
	case rest == "", p.tagged && !s.spoken, rest[0] == '\n' && (p.tagged || !s.spoken):
		s.inDoubt = s.inDoubt || castsDoubt(leadIn)
		s.calls, s.sinceCall = append(s.calls, p.calls...), s.text.Len()
		return s.hide(p.Pos)
	default:
		s.inDoubt = true
	}
	s.plainUntil = max(p.Pos, s.pos+1)
	if broken && !example {
		s.plainUntil = s.input.Len()
	}
	return true
}

func (s *Scanner) hide(end int) bool {
	s.signal(end)
	return s.enter(s.prose, end)
}

func endsInMarkup(text string) bool {
	text = strings.TrimSpace(text)
	return strings.ContainsAny(text[len(text)-1:], "}]>)`")
}

// think passes thinking on, through its closing tag.
func (s *Scanner) think() bool {
	r := s.reader()
	if r.Eat("</think>") {
		return s.enter(s.prose, r.Pos)
	}
	if s.undecided(&r) {
		return false
	}
	rest := r.Rest()
	before, _, _ := strings.Cut(rest[1:], "<")
	s.pos += 1 + len(before)
	s.pass(llm.DeltaThinking, &s.thinking, rest[:1+len(before)])
	return true
}

func opensAnswer(r *loose.Reader) bool {
	r.Eat(fence + "json")
	return r.Token("{") && r.Token(`"answer"`) && r.Token(":") && r.Token(`"`)
}

// answer passes the text of a JSON string on, through the end of its object.
func (s *Scanner) answer() bool {
	r := s.reader()
	text := r.Plain('"')
	switch {
	case text != "":
		r.Short = false
	case r.Has(`\`):
		text = r.Escape()
	case r.Eat(`"`) && (r.Token("}") || r.End()):
		if r.Token(fence); s.undecided(&r) {
			return false
		}
		return s.enter(s.prose, r.Pos)
	default: // a quote that was not escaped
		text, r.Pos = `"`, s.pos+1
	}
	if s.undecided(&r) {
		return false
	}
	s.pos, s.spoken = r.Pos, true
	s.say(text)
	return true
}

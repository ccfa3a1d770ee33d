package textcall

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// exampleCues mark a lead-in as showing a call rather than making one. They are
// few and narrow, since "it looks like a bug:" leads in to a real call.
var exampleCues = []string{
	"for example", "for instance", "e.g.", "example:", "is an example", "'s an example",
	"look like:", "looks like:", "look like this:", "looks like this:", "would be:",
	"you could ", "you would ", "contains:", "says:",
	"par exemple", "exemple :", "例如", "示例：", //nolint:misspell // French
}

var (
	// doubtful ends a sentence after which a call may only be shown: it names an
	// example, presents a text, advises, asks, or is the margin of a quoted line.
	doubtful = pattern(`\bex[ae]mple(?:[^\w./-]|\.?$)|look like|^(?:[-*>#/ ]+|.*\d[|:])$|[?？]$|` +
		`(?:\b(?:format|syntax|reads|contents? of|contains th(?:is|e following)|you can|if you|contient|contenu)\b|比如|内容如下).*[:：]$`)
	// intent outweighs doubt, as in "let me see the content of a.go:".
	intent   = pattern(`\b(?:let me|let['’]s|i['’]ll|i will|i need|going to|je vais)\b|让我|我将|我来`)
	declines = pattern(`(?:\bnot|n['’]t|\bnever) (?:run|execute|call)(?: th(?:is|at|ese|e following)\b.*)?:$`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// asides pairs the marks around what a model does not say in earnest.
var asides = [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"[THINK]", "[/THINK]"}, {"<!--", "-->"}}

// introducesExample reports whether prose ends by announcing an example.
func introducesExample(prose string) bool {
	sentence := lastSentence(prose)
	return (strings.HasSuffix(sentence, ":") || strings.HasSuffix(sentence, "：")) &&
		slices.ContainsFunc(exampleCues, func(cue string) bool { return strings.Contains(sentence, cue) })
}

// castsDoubt reports whether a call after prose may not be meant to run. It can
// be broad, because a doubt costs only one more request.
func castsDoubt(prose string) bool {
	sentence := strings.TrimRight(lastSentence(prose), "*")
	if sentence == "" {
		return false
	}
	return declines().MatchString(sentence) || doubtful().MatchString(sentence) && !intent().MatchString(sentence) ||
		slices.ContainsFunc(asides, func(marks [2]string) bool {
			return strings.LastIndex(prose, marks[0]) > strings.LastIndex(prose, marks[1])
		})
}

// lastSentence returns how prose ends, in lower case.
func lastSentence(prose string) string {
	prose = strings.ToLower(strings.TrimSpace(prose[max(0, len(prose)-200):]))
	sentence := prose[strings.LastIndexAny(prose, "\n。")+1:]
	if stop := strings.LastIndex(sentence, ". "); stop >= 0 && !strings.HasSuffix(sentence[:stop], "e.g") {
		sentence = sentence[stop:]
	}
	return sentence
}

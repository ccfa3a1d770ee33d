package steer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/tool"
)

// This file holds all that an attempt says to a model.

// shortRequest is the size in bytes of a request that is quick to read again at each attempt.
const shortRequest = 500

// word writes the message of a question, which shows failure unless that is nil.
func (a *attempts) word(q question, failure *check.Outcome) string {
	p := a.plan
	// What differs between attempts comes last, so that the server has the rest in its cache.
	opening, closing := tool.Clip(a.part.Text, maxDefinition), ""
	if len(opening) <= shortRequest && (p.part.Kind == intent.Change || p.failure == nil) { // or the model loses sight of it
		opening, closing = "", opening
	}
	sections := []string{opening, q.documentation()}
	if len(p.Tests) > 0 {
		sections = append(sections, "From the test:\n"+fenced(p.Tests[0].File.Path, p.testExcerpt(q)))
	}
	sections = append(sections, q.code())
	// Of code that is yet to be written, the failure says nothing that the test does not.
	isUnwritten := len(p.Tests) > 0 && q.onTopOf == nil && (p.unwritten || p.part.New != "" || p.part.Kind == intent.Change && len(a.kept) == 0 && p.asked == 1)
	showFailure := failure != nil && !q.anew && !isUnwritten
	if showFailure {
		sections = append(sections, "The test fails:\n"+fenced("", withTestLines(failure.Excerpt(failureShown), p.Tests)))
	}
	sections = append(sections, closing)
	if r := a.reproduction; r != nil && failure == nil && !q.anew {
		sections = append(sections, "At present:\n"+fenced("", r.Describe(r.before)))
	}
	sections = append(sections, q.instruction(showFailure))
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

// documentation shows what is written about the main definition. Shown as a part
// of the code, the model would spend as long on copying it as on all the rest.
func (q question) documentation() string {
	const limit, least = 1200, 60 // bytes
	if q.whole != nil {
		return ""
	}
	main := q.shown[0]
	if q.part.New != "" {
		return q.helpers()
	}
	text, _ := code.SplitDocumentation(main.File.Path, main.Definition)
	if rest := main.File.Text; len(rest) <= shortFile { // such as the module's docstring
		for _, d := range main.File.Definitions {
			rest = strings.Replace(rest, d.Text, "", 1)
		}
		if rest = strings.TrimSpace(strings.Replace(rest, code.Imports(main.File.Path, main.File.Text), "", 1)); len(rest) >= least &&
			len(code.Identifiers(main.File.Path, rest)) <= 1 {
			text += "\n" + rest
		}
	}
	var lines []string
	for line := range strings.Lines(text[:min(len(text), limit)]) {
		if line = strings.Trim(line, " \t\r\n\"/*#"); line != "" {
			lines = append(lines, strings.ToValidUTF8(line, ""))
		}
	}
	if len(lines) == 0 || main.Name == "" {
		return ""
	}
	return "The documentation of `" + main.Name + "`:\n" + strings.Join(lines, "\n")
}

// helpers lists the functions on which a new one in the same file can build.
func (q question) helpers() string {
	const limit = 700 // bytes
	file, list := q.shown[0].File, ""
	for _, d := range file.Definitions {
		if d.Kind != code.Function || d.Owner != q.shown[0].Owner || d.Name == q.part.New || strings.HasPrefix(d.Name, "_") {
			continue
		}
		_, d.Text = code.SplitDocumentation(file.Path, d)
		if list += "\n" + strings.Join(strings.Fields(code.Outline(file.Path, d)), " "); len(list) > limit {
			return "" // some of many would only mislead
		}
	}
	if strings.Count(list, "\n") < 2 {
		return ""
	}
	return file.Path + " already has:" + list
}

// code shows the definitions, file by file.
func (q question) code() string {
	if q.whole != nil {
		if q.whole.Data == nil {
			return ""
		}
		return q.whole.Path + ":\n" + fenced(q.whole.Path, q.whole.Text)
	}
	var sections []string
	for i, s := range q.shown {
		if !slices.ContainsFunc(q.shown[:i], func(earlier locate.Suspect) bool { return earlier.File == s.File }) {
			sections = append(sections, s.File.Path+":\n"+fenced(s.File.Path, q.extract(s.File)))
		}
	}
	return strings.Join(sections, "\n\n")
}

// extract returns a file's imports and those of the shown definitions that are its own.
func (q question) extract(file *locate.File) string {
	const maxImports = 300 // bytes
	shown := slices.DeleteFunc(slices.Clone(q.shown), func(s locate.Suspect) bool { return s.File != file })
	slices.SortFunc(shown, func(a, b locate.Suspect) int { return cmp.Compare(a.First, b.First) })
	var pieces []string
	// The model would copy Go's imports, which the harness puts right by itself.
	if imports := code.Imports(file.Path, file.Text); len(imports) <= maxImports && code.Language(file.Path) != "go" {
		pieces = append(pieces, imports)
	}
	owner := ""
	for _, s := range shown {
		const briefly = 120 // bytes
		documentation, text := code.SplitDocumentation(file.Path, s.Definition)
		if isMain := s.Definition == q.shown[0].Definition; !isMain && len(documentation) <= briefly {
			text = s.Text
		} else if s.Text = text; isMain && q.anew {
			text = code.Outline(file.Path, s.Definition)
		}
		if s.Kind == code.Type && len(text) > shortFile {
			text = tool.Clip(code.Outline(file.Path, s.Definition), pageSize)
		}
		if s.Owner != owner && s.Owner != "" && code.Language(file.Path) == "python" {
			text = "class " + s.Owner + ":\n" + text
		}
		pieces, owner = append(pieces, text), s.Owner
	}
	for i, piece := range pieces {
		pieces[i] = strings.TrimRight(piece, "\r\n")
	}
	return strings.Join(pieces, "\n\n")
}

func (q question) instruction(failing bool) string {
	explain := ""
	if failing || q.part.Kind == intent.Fix && !q.anew {
		explain = "Say in one sentence what is wrong. "
	}
	const bare = " in one code block, with no comments or examples."
	switch {
	case q.whole != nil:
		return fmt.Sprintf("%sWrite all of %s in one code block.", explain, path.Base(q.whole.Path))
	case q.part.ChangesTests:
		return explain + "Write only the new or changed tests in one code block."
	case q.passage != "":
		return "These lines are wrong:\n" + fenced(q.shown[0].File.Path, q.passage) + "\nSay in one sentence what must change in them. Then write only their new version, in one code block."
	case q.byLine:
		return explain + "Then copy only the wrong line of `" + q.shown[0].Name + "` into one code block, and write its replacement in a second code block. Do not repeat the rest."
	case q.anew:
		return "Write the function `" + q.shown[0].Name + "`, keeping its signature," + bare
	case q.part.New != "" && q.onTopOf == nil:
		return "Write only `" + q.part.New + "`, as simply as you can, in one code block, with no examples."
	case explain != "" && len(q.shown) == 1:
		return explain + "Then write the corrected `" + q.shown[0].Name + "`" + bare
	case explain != "":
		return explain + "Then write only the corrected function" + bare
	case len(q.shown) == 1:
		return "Write the new version of `" + q.shown[0].Name + "`" + bare
	}
	return "Write the complete new version of what has to change" + bare
}

// testExcerpt shows the first failing test that uses the code in question. Code that is yet to
// be written must fit them all, so there it shows those too that use other parts of it.
func (p *plan) testExcerpt(q question) string {
	first := p.Tests[max(0, slices.IndexFunc(p.Tests, func(test locate.Test) bool {
		return q.whole == nil && slices.Contains(intent.Identifiers(test.Text), q.shown[0].Name)
	}))]
	text := first.Excerpt(testShown)
	for _, d := range first.File.Definitions {
		const room = 3 * testShown
		if !p.unwritten || d.Kind != code.Function || first.Name == "" || len(text)+len(d.Text) > room {
			continue
		}
		known := code.Identifiers(first.File.Path, text)
		if slices.ContainsFunc(code.Identifiers(first.File.Path, d.Text), func(name string) bool { return name != d.Name && !slices.Contains(known, name) }) {
			text += "\n\n" + strings.TrimRight(d.Text, "\r\n")
		}
	}
	return text
}

// withTestLines puts a test's own line in place of its number, where a runner such as Go's gives only that.
func withTestLines(failure string, tests []locate.Test) string {
	for _, place := range check.Places(failure) {
		if i := slices.IndexFunc(tests, func(test locate.Test) bool { return strings.HasSuffix("/"+test.File.Path, "/"+place.Path) }); i >= 0 {
			line := strings.TrimSpace(tests[i].File.Line(place.Line))
			failure = strings.ReplaceAll(failure, fmt.Sprintf("%s:%d: Not equal:", place.Path, place.Line), line)
		}
	}
	return failure
}

// fenced returns text as a code block in the language of the file at name.
func fenced(name, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	label := cmp.Or(code.Language(name), strings.TrimPrefix(path.Ext(name), "."))
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	return fence + label + "\n" + strings.TrimRight(strings.TrimLeft(text, "\n"), " \n") + "\n" + fence
}

// doneSoFar tells a model what the harness has done of a request, and what is left.
func doneSoFar(report string, left []intent.Part) string {
	if len(left) == 0 {
		return "This has been done already: " + report + "\nDo whatever is left, then answer."
	}
	var texts []string
	for _, part := range left {
		texts = append(texts, part.Text)
	}
	return "This has been done already: " + report + "\nNow do only the rest: " + strings.Join(texts, "; ")
}

func kindQuestion(request string) string {
	return "A user wrote this about their code:\n\n" + request + "\n\nWhat kind of message is it? Reply with one word: bug, feature, rename, question, thanks or remark."
}

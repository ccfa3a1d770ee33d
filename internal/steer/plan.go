package steer

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// Sizes in bytes. A small model rewrites 30 lines reliably, and 120 seldom.
const (
	shortFile     = 2000
	pageSize      = 1600
	maxDefinition = 7000
)

// fewDefinitions is how many a file may have for the helpers of a named one to be shown with it.
const fewDefinitions = 3

// plan is what the attempts at a part will be about.
type plan struct {
	evidence
	part intent.Part
	// pages are groups of definitions to show together, the likeliest first.
	pages [][]locate.Suspect
	// unwritten is true if the code in question is only a stub.
	unwritten bool
	// whole, if set, is a file that is written from start to end instead.
	whole *locate.File
	// asked counts the questions about the code as it is, and visits those about each page.
	asked  int
	visits map[int]int
	// blamed holds the lines that the model last called wrong in each definition, by its text.
	blamed map[string]string
	// testNames are the definitions of the failing tests' files, which a reply may quote.
	testNames []string
}

// planFor returns nil for a part that takes more than writing some code in a known place.
func (t *task) planFor(ctx context.Context, part intent.Part) *plan {
	if part.Kind != intent.Fix && part.Kind != intent.Change {
		return nil
	}
	p := &plan{evidence: t.gather(ctx, part, true), visits: map[int]int{}, blamed: map[string]string{}}
	t.guardTests(p.evidence)
	for _, test := range p.Tests {
		for _, d := range test.File.Definitions {
			p.testNames = append(p.testNames, d.Name)
		}
	}
	p.part = part
	if len(p.Suspects) > 0 && p.failure != nil && p.chooseStubs(p.Suspects[0]) {
		return p
	}
	if slices.ContainsFunc(p.Suspects, func(s locate.Suspect) bool { return s.Name == part.New }) {
		p.part.New = ""
	} else if p.failure != nil && part.New == "" {
		// A test may be waiting for a function that the request does not spell out.
		name := p.failure.MissingName()
		isDefined := slices.ContainsFunc(p.Suspects, func(s locate.Suspect) bool { return s.Name == name || strings.Contains(s.Text, name) })
		if !isDefined && slices.ContainsFunc(p.Tests, func(test locate.Test) bool { return strings.Contains(test.File.Text, name+"(") }) {
			p.part.New = name
		}
	}
	part = p.part
	isNamed := len(p.Files) > 0 || slices.ContainsFunc(p.Suspects, func(s locate.Suspect) bool { return s.Named })
	switch {
	case p.failure == nil && !isNamed && len(t.turn.History()) > 1: // "do the same for the other one" needs the conversation
		return nil
	case part.ChangesTests:
		p.pages = t.testPages(ctx, part, p.Suspects)
	case t.chooseWholeFile(p, part):
		return p
	case p.failure == nil && (part.AboutProse || !isAboutCode(part, p.Findings) || !isNamed && part.Kind != intent.Fix && part.New == ""):
		return nil
	case part.New != "":
		p.pages = t.homeFor(ctx, p)
	case part.Kind == intent.Change && len(p.Suspects) > 0 && p.Suspects[0].Named && len(p.Suspects[0].File.Definitions) > fewDefinitions:
		p.pages = paged(slices.DeleteFunc(slices.Clone(p.Suspects), func(s locate.Suspect) bool { return !s.Named }))
	default:
		p.pages = paged(p.Suspects)
	}
	if len(p.pages) == 0 {
		return nil
	}
	return p
}

// chooseStubs plans to fill in the main suspect if it is a stub, with the other stubs of a short file.
func (p *plan) chooseStubs(main locate.Suspect) bool {
	isStub := func(d code.Definition) bool { return code.IsStub(main.File.Path, d) }
	if !isStub(main.Definition) {
		return false
	}
	page := []locate.Suspect{main}
	for _, d := range main.File.Definitions {
		if d.Owner == "" && isStub(d) && len(main.File.Text) <= shortFile && d.First <= main.First && main.Last <= d.Last {
			page[0].Definition = d // its class
		} else if d.Owner == "" && len(main.File.Text) <= shortFile && (isStub(d) || d.Kind == code.Function) && (d.Last < main.First || main.Last < d.First) {
			page = append(page, locate.Suspect{File: main.File, Definition: d})
		}
	}
	p.pages, p.unwritten, p.part.New, p.part.Kind = [][]locate.Suspect{page}, true, "", intent.Change
	return true
}

// chooseWholeFile looks for a source file that is to be made, or a short file
// in which there is no definition to replace.
func (t *task) chooseWholeFile(p *plan, part intent.Part) bool {
	for _, name := range part.Paths {
		_, err := t.project.Workspace.Stat(name)
		isNew := errors.Is(err, fs.ErrNotExist) && !slices.ContainsFunc(p.Files, func(f *locate.File) bool { return path.Base(f.Path) == path.Base(name) })
		if target, err := t.project.Workspace.Target(name); err == nil && isNew && part.Creates && locate.IsSource(target) && !code.IsTest(target) {
			p.whole = &locate.File{Path: target}
			return true
		}
	}
	files := p.Files
	if len(files) == 0 && p.failure != nil && len(p.Suspects) == 0 { // a script, or a file that does not parse
		for _, place := range check.Places(p.failure.Output) {
			if file := t.files().File(place.Path); file != nil && locate.IsSource(file.Path) && !code.IsTest(file.Path) {
				files = []*locate.File{file}
			}
		}
	}
	if len(files) != 1 || len(files[0].Text) > shortFile || len(part.Paths) > 1 && p.failure == nil {
		return false
	}
	if !slices.ContainsFunc(files[0].Definitions, func(d code.Definition) bool { return d.Kind != code.Value }) && part.New == "" {
		p.whole = files[0]
	}
	return p.whole != nil
}

// paged groups the suspects that are worth a look into pages that are quick to
// read. Each page starts with the likeliest one that is left.
func paged(suspects []locate.Suspect) (pages [][]locate.Suspect) {
	const maxPages, worthALook = 5, 0.2
	left := slices.DeleteFunc(slices.Clone(suspects), func(s locate.Suspect) bool {
		return len(s.Text) > maxDefinition || s.Score < suspects[0].Score*worthALook
	})
	for len(left) > 0 && len(pages) < maxPages {
		var page []locate.Suspect
		for next, room := 0, pageSize; next >= 0; {
			s := left[next]
			page, room = append(page, s), room-bareSize(s)
			left = slices.DeleteFunc(left, func(other locate.Suspect) bool {
				return other.File == s.File && other.First <= s.Last && s.First <= other.Last
			})
			next = slices.IndexFunc(left, func(other locate.Suspect) bool { return bareSize(other) <= room && belongsOn(page, other) })
		}
		pages = append(pages, page)
	}
	return pages
}

func bareSize(s locate.Suspect) int {
	_, bare := code.SplitDocumentation(s.File.Path, s.Definition)
	return len(bare)
}

// belongsOn reports whether a definition helps to make sense of those on a page.
// Shown anything that is merely similar, a small model changes that instead.
func belongsOn(page []locate.Suspect, s locate.Suspect) bool {
	const small = 300 // bytes
	main := page[0]
	switch {
	case s.Named && main.Named:
		return true
	case s.Kind == code.Value && len(s.Text) > small:
		return false
	case s.File == main.File && len(s.File.Text) <= shortFile:
		return true
	}
	return s.Kind != code.Type && s.Score >= main.Score*0.35 && slices.ContainsFunc(page, func(user locate.Suspect) bool {
		if s.File == user.File && s.Owner == "" { // errors.New is not this file's New
			user.Text = strings.ReplaceAll(user.Text, "."+s.Name+"(", "(")
		}
		// A small function does little but call the other, wherever that is.
		return (s.File == user.File || bareSize(user) <= small) && slices.Contains(code.Identifiers(user.File.Path, user.Text), s.Name)
	})
}

// homeFor finds the place for a new definition: beside the most
// closely related one, in the file that the request names if it names any.
func (t *task) homeFor(ctx context.Context, p *plan) [][]locate.Suspect {
	suspects := slices.DeleteFunc(slices.Clone(p.Suspects), func(s locate.Suspect) bool {
		inOtherPackage := len(p.Tests) > 0 && code.Language(s.File.Path) == "go" && path.Dir(s.File.Path) != path.Dir(p.Tests[0].File.Path)
		return inOtherPackage || s.Kind == code.Value || len(s.Text) > maxDefinition && s.Kind != code.Type || len(p.Files) > 0 && !slices.Contains(p.Files, s.File)
	})
	if words := intent.Identifiers(p.part.Text); len(suspects) > 0 {
		// A new method goes beside another of its type, which shows how to write one.
		home := slices.IndexFunc(suspects, func(s locate.Suspect) bool {
			return slices.Contains(words, "method") && slices.Contains(words, s.Owner)
		})
		return [][]locate.Suspect{{suspects[max(home, 0)]}}
	}
	files := p.Files
	own := slices.DeleteFunc(slices.Clone(t.files().Sources(ctx)), code.IsTest)
	if len(own) > 1 && len(p.Tests) > 0 {
		own = slices.DeleteFunc(own, func(source string) bool { return !locate.IsTestOf(p.Tests[0].File.Path, source) })
	}
	if len(files) == 0 && len(own) == 1 {
		files = []*locate.File{t.files().File(own[0])}
	}
	if len(files) == 0 || files[0] == nil || code.Language(files[0].Path) == "" {
		return nil
	}
	return [][]locate.Suspect{{{File: files[0]}}}
}

// testPages serves a part that asks for tests in a file that it names. The
// model is shown that file's last test, and the code to test.
func (t *task) testPages(ctx context.Context, part intent.Part, suspects []locate.Suspect) [][]locate.Suspect {
	for _, name := range part.Paths {
		if file := t.files().Named(ctx, name); file != nil && code.IsTest(file.Path) && len(file.Definitions) > 0 {
			example := locate.Suspect{File: file, Definition: file.Definitions[len(file.Definitions)-1]}
			return [][]locate.Suspect{append([]locate.Suspect{example}, leading(suspects)...)}
		}
	}
	return nil
}

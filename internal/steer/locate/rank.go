package locate

import (
	"cmp"
	"context"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
)

// What each kind of clue adds to a definition's score.
const (
	namedInRequest = 12
	failsHere      = 9 // the failure's trace passes through it
	onFailingLine  = 4 // the test called it last
	namedByTest    = 4
	wordInRequest  = 4 // its name is a plain word of the request
	usedByTest     = 1.5
	inNamedFile    = 3
	sharesWords    = 3 // at most, for the definition that shares most with the request
	// passedOn is the share of its score that a definition gives to those that it uses.
	passedOn = 0.45
)

const (
	maxSuspects = 16
	// maxClassShown is the size in bytes above which a class gives way to its members.
	maxClassShown = 1500
)

// Suspect is a definition that may have to change.
type Suspect struct {
	File *File
	code.Definition
	Score float64
	// Named is true if the request names it, and Implicated if the failure leads to it.
	Named, Implicated bool
}

// Findings is what the clues lead to.
type Findings struct {
	// Suspects come likeliest first. None is in a test.
	Suspects []Suspect
	// Files are those that the request names, tests aside.
	Files []*File
	// Tests are the failing tests, as far as they can be told.
	Tests []Test
}

// Find follows the clues in a part of a request and in the failure of its check, which may be nil.
func (x *Index) Find(ctx context.Context, part intent.Part, command string, failure *check.Outcome) Findings {
	var found Findings
	var testFiles []*File
	x.scripts = intent.Paths(command)
	for _, name := range slices.Concat(part.Paths, intent.Paths(command)) {
		switch file := x.Named(ctx, name); {
		case file == nil:
		case x.isTest(file.Path):
			testFiles = append(testFiles, file)
		case slices.Contains(part.Paths, name) && !slices.Contains(found.Files, file):
			found.Files = append(found.Files, file)
		}
	}
	// A request may quote a trace of its own.
	var frames []Test
	trace := part.Text
	if failure != nil {
		trace = failure.Output + "\n" + trace
	}
	for _, place := range check.Places(trace) {
		if file := x.Named(ctx, place.Path); file != nil && IsSource(file.Path) {
			frames = append(frames, Test{File: file, Line: place.Line})
		}
	}
	if failure != nil {
		found.Tests = x.failingTests(ctx, *failure, frames, testFiles)
	}

	wanted, words := slices.Clone(part.Names), keywords(part.Text)
	for _, test := range found.Tests {
		wanted = append(wanted, code.Identifiers(test.File.Path, test.Text)...)
	}
	x.loadDefining(ctx, slices.Concat(wanted, plainWords(part.Text)))
	r := newRanking(x, found.Files, found.Tests)
	r.followRequest(part)
	r.followFailure(frames, found.Tests)
	weight := float64(sharesWords)
	if r.best() >= failsHere || len(found.Tests) > 0 { // they then only break a tie
		weight /= 2
	} else if len(words) > 0 {
		x.load(ctx, "(?i)"+anyOf(words))
	}
	r.followWords(words, weight)
	r.followUses(ctx)
	if failure != nil {
		r.followTests(*failure, found.Tests)
	}
	if r.best() == 0 && len(found.Tests) > 0 && len(r.all) <= maxSuspects { // with no clue, a small project can be gone through
		for _, s := range r.all {
			s.Score, s.Implicated = 1, true
		}
	}
	found.Suspects = r.ranked()
	return found
}

// ranking scores the definitions of the files that an index has parsed.
type ranking struct {
	index  *Index
	named  []*File
	tests  []Test
	known  map[*File]bool
	all    []*Suspect
	byName map[string][]*Suspect
	uses   map[*Suspect][]*Suspect
}

func newRanking(x *Index, named []*File, tests []Test) *ranking {
	r := &ranking{index: x, named: named, tests: tests, known: map[*File]bool{}, byName: map[string][]*Suspect{}, uses: map[*Suspect][]*Suspect{}}
	r.takeInNewFiles()
	return r
}

func (r *ranking) takeInNewFiles() {
	for _, file := range r.index.loaded() {
		if r.known[file] || r.index.isTest(file.Path) || strings.HasSuffix(file.Path, ".d.ts") {
			continue
		}
		r.known[file] = true
		for _, definition := range file.Definitions {
			suspect := &Suspect{File: file, Definition: definition}
			r.all, r.byName[definition.Name] = append(r.all, suspect), append(r.byName[definition.Name], suspect)
		}
	}
}

// meant returns the definitions that a name may mean in a file, which can be
// nil. The file's own come first, then those of the files that the request
// names, then those of the module that a test is named after.
func (r *ranking) meant(name string, in *File) []*Suspect {
	for _, prefer := range []func(*Suspect) bool{
		func(s *Suspect) bool { return s.File == in },
		func(s *Suspect) bool { return slices.Contains(r.named, s.File) },
		func(s *Suspect) bool {
			return slices.ContainsFunc(r.tests, func(t Test) bool { return IsTestOf(t.File.Path, s.File.Path) })
		},
		func(s *Suspect) bool { return in == nil || sameLanguage(s.File.Path, in.Path) },
	} {
		if chosen := slices.DeleteFunc(slices.Clone(r.byName[name]), func(s *Suspect) bool { return !prefer(s) }); len(chosen) > 0 {
			if isValue := func(s *Suspect) bool { return s.Kind == code.Value }; slices.ContainsFunc(chosen, func(s *Suspect) bool { return !isValue(s) }) {
				return slices.DeleteFunc(chosen, isValue) // they only pass the real one on
			}
			return chosen
		}
	}
	return nil
}

// credit shares a score among the definitions that a name may mean, and returns those.
func (r *ranking) credit(name string, in *File, score float64) []*Suspect {
	suspects := r.meant(name, in)
	for _, s := range suspects {
		s.Score += score / math.Sqrt(float64(len(suspects)))
	}
	return suspects
}

func (r *ranking) followRequest(part intent.Part) {
	for i, name := range part.Names {
		// What a request names first is most often its subject.
		for _, s := range r.credit(name, nil, namedInRequest*math.Pow(0.9, float64(min(i, 5)))) {
			s.Named = true
		}
	}
	// In "give wrap a parameter", the first word that is a function's name is the subject.
	hasSubject := r.best() > 0 || part.New != "" || part.Kind != intent.Change
	for _, word := range plainWords(part.Text) {
		if slices.Contains(part.Names, word) {
			continue
		}
		if meant := r.credit(word, nil, wordInRequest); !hasSubject && len(meant) == 1 && meant[0].Kind == code.Function {
			meant[0].Named, meant[0].Score, hasSubject = true, namedInRequest, true
		}
	}
	for _, s := range r.all {
		if slices.Contains(r.named, s.File) || slices.Contains(part.Names, stem(s.File.Path)) {
			s.Score += inNamedFile
		}
		if s.Named && slices.Contains(part.Names, s.Owner) {
			s.Score += namedInRequest / 2
		}
	}
}

func (r *ranking) followFailure(frames, tests []Test) {
	var implicated []*Suspect
	for _, frame := range frames {
		var innermost *Suspect
		for _, s := range r.all {
			if s.File == frame.File && s.First <= frame.Line && frame.Line <= s.Last {
				innermost = s
			}
		}
		if innermost != nil && !slices.Contains(implicated, innermost) {
			innermost.Score += failsHere
			implicated = append(implicated, innermost)
		}
	}
	// What all the failing tests have in common is likelier than what one of them uses.
	share := 1 / math.Sqrt(float64(max(len(tests), 1)))
	for _, test := range tests {
		onLine, used := r.lastCalled(test), r.usedIn(test.File, test.ran())
		for _, name := range code.Identifiers(test.File.Path, test.Text) {
			if !slices.ContainsFunc(used, func(s *Suspect) bool { return s.Name == name }) {
				continue
			}
			score := usedByTest
			if slices.Contains(onLine, name) {
				score = onFailingLine
			}
			if len(name) > 2 && strings.Contains(folded(test.Name), folded(name)) {
				score += namedByTest
			}
			implicated = append(implicated, r.credit(name, test.File, score*share)...)
		}
	}
	for _, s := range r.all { // a test that goes through a table or a helper still has its subject in its name
		if !slices.Contains(implicated, s) && slices.ContainsFunc(tests, func(test Test) bool { return strings.TrimSuffix(folded(test.Name), "s") == "test"+folded(s.Name) }) {
			s.Score += namedByTest
			implicated = append(implicated, s)
		}
	}
	for _, s := range implicated {
		s.Implicated = true
	}
}

// lastCalled returns the names on a test's failing line or, if that only looks
// at a result, on the nearest line above it that calls one of the project's functions.
func (r *ranking) lastCalled(test Test) (names []string) {
	for line := test.Line; line >= test.First; line-- {
		text := test.File.Line(line)
		names = append(names, code.Identifiers(test.File.Path, text)...)
		if slices.ContainsFunc(r.usedIn(test.File, text), func(s *Suspect) bool { return strings.Contains(text, s.Name+"(") }) {
			break
		}
	}
	return names
}

// followUses passes a part of each likely definition's score on to those that
// it uses, two steps far, since the fault is often in a helper.
func (r *ranking) followUses(ctx context.Context) {
	followed := map[*Suspect]bool{}
	for range 2 {
		likely := slices.DeleteFunc(r.sorted(), func(s *Suspect) bool { return followed[s] })
		likely = likely[:min(len(likely), maxSuspects/2)]
		uses := make([][]string, len(likely))
		for i, s := range likely {
			followed[s] = true
			uses[i] = slices.DeleteFunc(code.Identifiers(s.File.Path, s.Text), func(name string) bool { return name == s.Name || name == s.Owner })
		}
		r.index.loadDefining(ctx, slices.DeleteFunc(slices.Concat(uses...), func(name string) bool { return r.byName[name] != nil || len(name) < 4 }))
		r.takeInNewFiles()

		gains := map[*Suspect]float64{}
		for i, user := range likely {
			for _, name := range uses[i] {
				used := r.meant(name, user.File)
				if len(used) > 0 && used[0].File != user.File && !strings.Contains(user.Text, name+"(") {
					continue // more likely a variable of the same name
				}
				for _, s := range used {
					gains[s] = max(gains[s], user.Score*passedOn/float64(len(used)))
					s.Implicated = s.Implicated || user.Implicated
				}
			}
		}
		for s, gain := range gains {
			s.Score = max(s.Score, gain) + min(s.Score, gain)/2
		}
	}
}

func (r *ranking) sorted() []*Suspect {
	scored := slices.DeleteFunc(slices.Clone(r.all), func(s *Suspect) bool { return s.Score == 0 })
	slices.SortStableFunc(scored, func(a, b *Suspect) int { return cmp.Compare(b.Score, a.Score) })
	return scored
}

func (r *ranking) best() (score float64) {
	for _, s := range r.all {
		score = max(score, s.Score)
	}
	return score
}

// ranked returns the likeliest definitions. Faults are in functions far more
// often than in the types and constants that those mention.
func (r *ranking) ranked() (suspects []Suspect) {
	for _, s := range r.all {
		if s.Kind != code.Function && !s.Named {
			s.Score /= 2
		}
	}
	for _, s := range r.sorted() {
		if len(suspects) < maxSuspects && !alias().MatchString(s.Text) && (s.Kind != code.Type || len(s.Text) <= maxClassShown || s.Named) {
			suspects = append(suspects, *s)
		}
	}
	return suspects
}

// alias matches a line that only exports a definition.
var alias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:module\.)?exports[\w.]* = [A-Za-z_]\w*;?\s*$`) })

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func sameLanguage(a, b string) bool {
	family := strings.NewReplacer("typescript", "javascript")
	return family.Replace(code.Language(a)) == family.Replace(code.Language(b))
}

func folded(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

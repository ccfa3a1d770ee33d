package locate

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
)

const (
	// reachedByFailures is the score of a definition that every failing test leads to, and no other.
	reachedByFailures = 16
	// perStep is the share of that which is left after each further call.
	perStep  = 0.9
	maxSteps = 6
)

// followTests scores each definition by how well the tests that lead to it match
// those that fail. What the passing tests use too is probably sound.
func (r *ranking) followTests(failure check.Outcome, failing []Test) {
	failed, passed, nearest := map[*Suspect]int{}, map[*Suspect]int{}, map[*Suspect]int{}
	failures := 0
	count := func(test Test, fails bool) {
		if fails {
			failures++
		}
		for s, steps := range r.reachedFrom(test) {
			if !fails {
				passed[s]++
			} else if failed[s]++; failed[s] == 1 || steps < nearest[s] {
				nearest[s] = steps
			}
		}
	}
	for _, file := range r.index.loaded() {
		if r.index.isTest(file.Path) && len(failure.Failing) > 0 {
			for _, test := range testsIn(file) {
				if i := slices.IndexFunc(failing, func(f Test) bool { return f.File == file && f.First == test.First }); i >= 0 {
					test.Text = failing[i].ran()
				}
				count(test, test.isAmong(failure.Failing))
			}
		}
	}
	if failures == 0 { // the runner names no tests, as with a script
		for _, test := range failing {
			count(test, true)
		}
	}
	for s, n := range failed {
		// A test may pass through a fault and not notice, so one that passes counts for less.
		match := float64(n) / math.Sqrt(float64(failures)*(float64(n)+float64(passed[s])/2))
		s.Score += reachedByFailures * match * float64(n) / float64(failures) * math.Pow(perStep, float64(nearest[s]))
		s.Implicated = true
	}
}

// reachedFrom returns the definitions that a test leads to, each with the number of calls on the way.
func (r *ranking) reachedFrom(test Test) map[*Suspect]int {
	text := test.Text
	names := code.Identifiers(test.File.Path, text)
	for _, d := range test.File.Definitions { // its helpers and tables
		if d.Name != test.Name && slices.Contains(names, d.Name) && !strings.Contains(text, d.Text) {
			text += d.Text
		}
	}
	reached := map[*Suspect]int{}
	for steps, next := 0, r.usedIn(test.File, text); steps < maxSteps && len(next) > 0; steps++ {
		var further []*Suspect
		for _, s := range next {
			if _, known := reached[s]; !known {
				reached[s], further = steps, append(further, r.usedBy(s)...)
			}
		}
		next = further
	}
	return reached
}

func (r *ranking) usedBy(s *Suspect) []*Suspect {
	used, known := r.uses[s]
	if !known {
		for _, d := range s.File.Definitions {
			switch {
			case s.Kind == code.Type && d.Owner == s.Name && slices.Contains([]string{"__init__", "__call__", "constructor"}, d.Name):
				used = append(used, r.meant(d.Name, s.File)...)
			case s.Kind == code.Type && d.Owner == s.Name && code.Language(s.File.Path) == "go" && !strings.Contains(s.Text, "struct"):
				// A type such as a slice gets its methods so that a library can call them.
				used = append(used, r.meant(d.Name, s.File)...)
			case s.Kind == code.Value && d.Name == "init" && strings.Contains(d.Text, s.Name+" = "): // where Go fills a table
				used = append(used, r.usedIn(s.File, d.Text)...)
			}
		}
		if s.Kind != code.Type {
			used = append(used, r.usedIn(s.File, s.Text)...)
		}
		r.uses[s] = used
	}
	return used
}

// usedIn returns the definitions that some text of a file may use.
func (r *ranking) usedIn(file *File, text string) (used []*Suspect) {
	for _, name := range code.Identifiers(file.Path, text) {
		meant := r.meant(name, file)
		if module := r.index.moduleCalled(file, name); module != nil && (!strings.Contains(text, name+".") || strings.Contains(text, name+"(")) {
			meant = slices.DeleteFunc(slices.Clone(r.byName["module.exports"]), func(s *Suspect) bool { return s.File != module })
		}
		for _, s := range meant {
			// A variable may well have the name of a method, but it does not follow a dot.
			if s.Owner == "" || strings.Contains(text, "."+name) || code.Language(file.Path) == "java" {
				used = append(used, s)
			}
		}
	}
	return used
}

var wholeModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:(?:const|let|var) (\w+) = require\(|import (\w+) from )['"](\.[^'"]*)['"]\)?;?\r?$`)
})

// moduleCalled returns the JavaScript file that another one imports whole under a name, if any.
func (x *Index) moduleCalled(in *File, name string) *File {
	if in.modules == nil {
		in.modules = map[string]*File{}
		for _, match := range wholeModule().FindAllStringSubmatch(code.Imports(in.Path, in.Text), -1) {
			for _, ending := range []string{"/index.js", ".js", ""} {
				if file := x.File(path.Clean(path.Join(path.Dir(in.Path), match[3]) + ending)); file != nil {
					in.modules[match[1]+match[2]] = file
				}
			}
		}
	}
	return in.modules[name]
}

package code

import (
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
)

func TestOwnDefinitionChangesNothing(t *testing.T) {
	for _, c := range merges {
		for _, d := range Definitions(c.path, c.want) {
			// The space keeps Merge from seeing at a glance that the text is the same.
			if got, err := Merge(c.path, c.want, d.Text+" \n", d); err != nil || got.Text != c.want || got.Replaced != nil || got.Added != nil {
				t.Errorf("%s: %s: got %+v, %v", c.name, d.Name, got, err)
			}
		}
	}
}

func TestOnlyTheTargetChanges(t *testing.T) {
	for _, c := range merges {
		for _, d := range Definitions(c.path, c.want) {
			changed := strings.Replace(d.Text, "return ", "return 7 + ", 1)
			if changed == d.Text || strings.Count(c.want, d.Text) > 1 {
				continue
			}
			if got, err := Merge(c.path, c.want, changed, d); err != nil || got.Text != strings.Replace(c.want, d.Text, changed, 1) {
				t.Errorf("%s: %s: got %q, %v", c.name, d.Name, got.Text, err)
			}
		}
	}
}

func TestDamagedTextDoesNotPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	damage := func(text string) string {
		from, to := random.IntN(len(text)+1), random.IntN(len(text)+1)
		return []string{text, text[:from], text[from:], text[:from] + text[to:]}[random.IntN(4)]
	}
	for _, c := range merges {
		for range 100 {
			file, snippet := damage(c.want), damage(c.snippet)
			func() {
				defer func() {
					if fault := recover(); fault != nil {
						t.Fatalf("%s: %v\n%q\n%q\n%s", c.path, fault, file, snippet, debug.Stack())
					}
				}()
				all := append(Definitions(c.path, file), Definition{})
				d := all[random.IntN(len(all))]
				Outline(c.path, d)
				Imports(c.path, file)
				Identifiers(c.path, snippet)
				Rename(c.path, file, Symbol{c.path, d}, "other")
				_, _ = Merge(c.path, file, snippet, d)
			}()
		}
	}
}

func TestDanglingDecoratorsAreReadOnce(t *testing.T) {
	if s := parse(java, strings.Repeat("@a\n", 100)); len(s.top) != 1 {
		t.Errorf("got %d statements", len(s.top))
	}
}

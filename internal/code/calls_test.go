package code

import (
	"fmt"
	"testing"
)

func TestCalls(t *testing.T) {
	for line, want := range map[string]string{
		"It's odd: `slug('a) b', n=2)` gives 'a'. Isn't slug() meant to?": "[{slug('a) b', n=2) [slug]}]",
		`lib.Parse("1").bump(len("x(")).major is 1. So is f(2).`:          `[{lib.Parse("1").bump(len("x(")).major [Parse bump len]} {f(2) [f]}]`,
		"wrap(text is cut (twice":                                         "[]",
	} {
		if got := fmt.Sprint(Calls("a.py", line)); got != want {
			t.Errorf("%q: got %s", line, got)
		}
	}
}

func TestEssence(t *testing.T) {
	const text = "def f(a):\n    if a:\n        a += 1\n    return a + ' '\n"
	for other, same := range map[string]bool{
		"def f(a):  # one\n\n    if a:\n        a+=1\n    return a + ' '": true,
		"def f(a):\n    if a:\n        a += 1\n    return a + ''\n":       false,
		"def f(a):\n    if a:\n        a += 1\n        return a + ' '\n":  false,
	} {
		if (Essence("a.py", text) == Essence("a.py", other)) != same {
			t.Errorf("%q: want %v", other, same)
		}
	}
}

// Package testenv lets tests depend on outside components without requiring
// them of everyone who runs the tests.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"pgregory.net/rapid"
)

// Missing skips the test for want of an outside component. Where every
// component has been installed, as in CI, it fails the test instead.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("MINIAGENTIC_TEST_STRICT") != "" {
		t.Fatal("missing component: " + why)
	}
	t.Skip(why)
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH")
	}
	return path
}

// Ollama returns the address of a real Ollama server and the name of a model on it.
func Ollama(t testing.TB) (host, model string) {
	t.Helper()
	if why := os.Getenv("MINIAGENTIC_TEST_NO_MODEL"); why != "" {
		t.Skip("NO REAL MODEL: " + why)
	}
	host, model = os.Getenv("MINIAGENTIC_TEST_OLLAMA"), os.Getenv("MINIAGENTIC_TEST_MODEL")
	if host == "" || model == "" {
		Missing(t, "set MINIAGENTIC_TEST_OLLAMA and MINIAGENTIC_TEST_MODEL to test with a real model")
	}
	return host, model
}

// Property checks a property on the same inputs in every run, unless
// -rapid.seed chooses others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

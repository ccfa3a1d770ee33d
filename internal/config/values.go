package config

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"miniagentic/internal/address"
	"miniagentic/internal/home"
	"miniagentic/internal/permit"
)

// field joins a setting to its place in Config. Errors from set read on from the
// setting's name. They do not repeat the value, which may be a key on the wrong line.
type field struct {
	set    func(value) error
	show   func() string
	isList bool
}

func one[T any](place *T, parse func(string) (T, error)) field {
	return field{
		set: func(v value) (err error) {
			*place, err = parse(v.text)
			return err
		},
		show: func() string { return fmt.Sprint(*place) },
	}
}

func many(place *[]string, parse func(string) (string, error)) field {
	return field{
		set: func(v value) error {
			item, err := parse(v.text)
			*place = append(*place, item)
			return err
		},
		show:   func() string { return strings.Join(*place, ", ") },
		isList: true,
	}
}

// unasked is --yes, whose variable asks the opposite question.
func unasked(place *bool) field {
	f := one(place, boolean)
	f.set = func(v value) error {
		on, err := boolean(v.text)
		*place = on != (v.source == confirmRun)
		return err
	}
	return f
}

const mask = "********"

func secret(place *string) field {
	f := one(place, func(key string) (string, error) {
		if key == placeholderKey {
			return "", errors.New("is still the placeholder " + placeholderKey + "; put your key there")
		}
		if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return "", errors.New("has a space or a character that no key has; paste it again, between plain quotes")
		}
		return key, nil
	})
	f.show = func() string {
		if *place == "" {
			return ""
		}
		return mask
	}
	return f
}

// baseURL is a server's address. Ollama's has a syntax of its own, which its client checks.
func baseURL(place *string, isOllama bool) field {
	f := one(place, func(s string) (string, error) {
		if _, err := address.Parse(s); err != nil && !isOllama {
			return "", errors.New("must be a URL such as https://example.com/v1")
		}
		return s, nil
	})
	f.show = func() string {
		base, err := address.Parse(*place)
		if err != nil {
			return (*place)[strings.LastIndex(*place, "@")+1:]
		}
		if len(address.Keys(base)) == 0 {
			return *place
		}
		return base.Scheme + "://" + base.Host + " " + mask
	}
	return f
}

func text(s string) (string, error) {
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune("“”‘’", r) }) {
		return "", errors.New("must be one line, with plain quotes or none")
	}
	return s, nil
}

func present(string) (bool, error) { return true, nil }

func boolean(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false (or 1 or 0)")
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		if s = strings.ToLower(s); !slices.Contains(choices, s) {
			return "", errors.New("must be one of " + strings.Join(choices, ", "))
		}
		return s, nil
	}
}

func thinking(s string) (string, error) {
	if on, err := boolean(s); err == nil && on {
		s = "on"
	} else if err == nil {
		s = "off"
	}
	return oneOf("off", "on", "low", "medium", "high")(s)
}

func number(least float64) func(string) (float64, error) {
	return func(s string) (float64, error) {
		n, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
		if err != nil || math.IsNaN(n) || n < least || n > math.MaxInt32 {
			return 0, fmt.Errorf("must be a number such as 2 or 1.5, from %v to %d", least, math.MaxInt32)
		}
		return n, nil
	}
}

func whole(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		// 100.0 is a hundred, but 1.000 may be a thousand.
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(s, "_", ""), ".0"), 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("must be a whole number in digits only, from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	}
}

func seconds(least float64) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		n, err := number(least)(strings.TrimSuffix(s, "s"))
		if err != nil {
			return 0, fmt.Errorf("is in seconds, and %w", err)
		}
		return time.Duration(n * float64(time.Second)), nil
	}
}

func fromHere(path string) (string, error) {
	path, err := filepath.Abs(home.Expand(path))
	if err != nil {
		return "", fmt.Errorf("starts from the current folder, which is gone (%w); change to another", err)
	}
	return path, nil
}

// from reads paths that start from dir.
func from(dir string) func(string) (string, error) {
	return func(path string) (string, error) {
		if path = home.Expand(path); filepath.IsAbs(path) {
			return filepath.Clean(path), nil
		}
		return filepath.Join(dir, path), nil
	}
}

func rule(s string) (string, error) {
	if err := (permit.Rules{s}).Check(); err != nil {
		return "", fmt.Errorf("is wrong: %w", err)
	}
	return s, nil
}

func variableName(s string) (string, error) {
	if strings.ContainsAny(s, "=$, ") {
		return "", errors.New("lists names of variables, without values, as in [NPM_TOKEN, DATABASE_URL]")
	}
	return s, nil
}

// Package code finds, replaces and renames the definitions in source text. It
// reads brackets and indentation rather than grammars, so that one scanner
// serves every language and broken code too. It touches no file.
package code

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// language is what the scanner and the parser need to know of a language.
type language struct {
	name string
	// comment starts a line comment. Languages with "//" have block comments too.
	comment string
	// quotes lists longer openers first.
	quotes []quote
	// semicolons is set if the end of a line does not end a statement.
	semicolons bool
	// indent is the usual unit, for a file that shows none.
	indent string
	// rules classify statements, and memberRules those in a class, if they differ.
	rules, memberRules []rule
	// modifiers are those that a new definition inherits from the old one.
	modifiers string
	// keywords are separated by spaces.
	keywords string
}

// quote is a kind of string literal.
type quote struct {
	mark           string
	multiline, raw bool
	// substitution opens code inside the string.
	substitution string
}

var (
	python = &language{
		name: "python", comment: "#", indent: "    ", rules: pythonRules,
		quotes: []quote{{mark: `"""`, multiline: true}, {mark: `'''`, multiline: true}, {mark: `"`}, {mark: `'`}},
		keywords: "False None True and as assert async await break class continue def del elif else except finally for from " +
			"global if import in is lambda nonlocal not or pass raise return try while with yield",
	}
	golang = &language{
		name: "go", comment: "//", indent: "\t", rules: goRules,
		quotes: []quote{{mark: "`", multiline: true, raw: true}, {mark: `"`}, {mark: `'`}},
		keywords: "break case chan const continue default defer else fallthrough for func go goto if import interface map " +
			"package range return select struct switch type var",
	}
	javascript = script("javascript")
	typescript = script("typescript")
	rust       = &language{
		name: "rust", comment: "//", indent: "    ", semicolons: true, rules: rustRules, modifiers: "pub",
		quotes: []quote{{mark: `"`, multiline: true}, {mark: `'`}},
		keywords: "as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod " +
			"move mut pub ref return self Self static struct super trait true type unsafe use where while",
	}
	java = &language{
		name: "java", comment: "//", indent: "    ", semicolons: true, rules: javaRules,
		modifiers: "public protected private static final synchronized default",
		quotes:    []quote{{mark: `"""`, multiline: true}, {mark: `"`}, {mark: `'`}},
		keywords: "abstract assert boolean break byte case catch char class continue default do double else enum extends " +
			"false final finally float for if implements import instanceof int interface long new null package private " +
			"protected public return short static super switch synchronized this throw throws true try void while",
	}
	clang = &language{
		name: "c", comment: "//", indent: "    ", semicolons: true, rules: cRules, modifiers: "static inline",
		quotes: []quote{{mark: `"`}, {mark: `'`}},
		keywords: "break case char const continue default do double else enum extern float for goto if inline int long " +
			"return short signed sizeof static struct switch typedef union unsigned void volatile while",
	}
	shell = &language{
		name: "shell", comment: "#", indent: "  ", rules: shellRules, modifiers: "export readonly",
		quotes:   []quote{{mark: `"`, multiline: true, substitution: "$("}, {mark: `'`, multiline: true, raw: true}},
		keywords: "case do done elif else esac fi for function if in then until while",
	}
)

func script(name string) *language {
	return &language{
		name: name, comment: "//", indent: "  ", rules: scriptRules, memberRules: scriptMemberRules,
		modifiers: "export default public protected private static override readonly",
		quotes:    []quote{{mark: "`", multiline: true, substitution: "${"}, {mark: `"`}, {mark: `'`}},
		keywords: "async await break case catch class const continue default delete do else export extends false finally for " +
			"function if import in instanceof let new null of return super switch this throw true try typeof var void while with yield",
	}
}

func (l *language) isScript() bool { return l == javascript || l == typescript }

func (l *language) isKeyword(word string) bool { return among(word, l.keywords) }

func languageOf(file string) *language {
	switch strings.ToLower(path.Ext(file)) {
	case ".py", ".pyi", ".pyw":
		return python
	case ".go":
		return golang
	case ".js", ".jsx", ".mjs", ".cjs":
		return javascript
	case ".ts", ".tsx", ".mts", ".cts":
		return typescript
	case ".rs":
		return rust
	case ".java":
		return java
	case ".c", ".h":
		return clang
	case ".sh", ".bash":
		return shell
	}
	return nil
}

// Language returns the language of a file as a fence label, or "" if this package does not know it.
func Language(path string) string {
	if l := languageOf(path); l != nil {
		return l.name
	}
	return ""
}

// IsTest reports whether a slash-separated relative path is that of a test or of its data.
func IsTest(path string) bool {
	parts := strings.Split(path, "/")
	isTestFolder := func(name string) bool { return among(name, "test tests __tests__ __mocks__ testdata spec specs") }
	return slices.ContainsFunc(parts[:len(parts)-1], isTestFolder) || testFile().MatchString(parts[len(parts)-1])
}

var testFile = pattern(`^(?:tests?|conftest)\.\w+$|^test[_-]|[_.-]tests?\.\w+$|[.-]spec\.\w+$|(?:Tests?|[a-z]IT)\.java$|^Test[A-Z]\w*\.java$|\.bats$`)

// stem returns the name of a file without its folder and extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// pattern compiles expr at its first use. NAME stands for an identifier.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expr, "NAME", `[\w$\x{80}-\x{10FFFF}]+`))
	})
}

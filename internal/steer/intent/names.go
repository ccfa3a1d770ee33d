package intent

import (
	"path"
	"slices"
	"strings"
)

var (
	token      = pattern(`[\w$./@-]+\(?`)
	identifier = pattern(`[A-Za-z_$][\w$]*`)
	backticked = pattern("`[^`\n]+`")
	// looksLikeCode matches snake_case, camelCase and a call.
	looksLikeCode = pattern(`\w_|_\w|[a-z][A-Z]|\w\($`)
	afterKeyword  = pattern(`(?i)\b(?:function|method|class|fonction|méthode) (\w+)|(\w+) (?:function|method)\b`)
)

// extensions tell a file's name from a name with a dot in it, such as os.path.
const extensions = ".py .go .js .mjs .cjs .jsx .ts .tsx .rs .java .c .h .sh .bash .rb .php .cpp .cs .kt .swift .sql .html .css " +
	".json .yaml .yml .toml .ini .cfg .conf .xml .md .rst .txt .csv .mod .env .properties"

// namesIn returns the words of text that are written as code, and those that look like files.
func namesIn(text string) (names, paths []string) {
	quoted := backticked().FindAllStringIndex(text, -1)
	for _, span := range token().FindAllStringIndex(text, -1) {
		w := strings.TrimRight(text[span[0]:span[1]], ".-")
		isHidden := len(w) > 3 && w[0] == '.' && !strings.HasSuffix(w, "(") && (span[0] == 0 || !strings.ContainsRune("*)]", rune(text[span[0]-1])))
		switch {
		case among(extensions, path.Ext(w)) || strings.Contains(w, "/") || among("Makefile Dockerfile", w) || isHidden:
			paths = append(paths, strings.TrimPrefix(w, "./"))
		case looksLikeCode().MatchString(w) || slices.ContainsFunc(quoted, func(q []int) bool { return q[0] < span[0] && span[0] < q[1] }):
			names = append(names, identifier().FindAllString(w, -1)...)
		}
	}
	for _, match := range afterKeyword().FindAllStringSubmatch(text, -1) {
		if name := firstGroup(match); !among("a an the this that to in is which new", strings.ToLower(name)) {
			names = append(names, name)
		}
	}
	return distinct(names), distinct(paths)
}

// looksQuoted tells a name from the next word of a sentence, as in "a function for dates".
func looksQuoted(text, name string) bool {
	return name != strings.ToLower(name) || strings.Contains(name, "_") || strings.Contains(text, "`"+name+"`") || strings.Contains(text, name+"(")
}

// Paths returns the words of any text that look like the paths of files.
func Paths(text string) (paths []string) {
	for _, w := range token().FindAllString(text, -1) {
		if w = strings.TrimRight(w, ".-("); strings.ContainsAny(w, "./") {
			paths = append(paths, strings.TrimPrefix(w, "./"))
		}
	}
	return distinct(paths)
}

// Identifiers returns the words of any text that could be names in code.
func Identifiers(text string) []string { return identifier().FindAllString(text, -1) }

func distinct(words []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(w string) bool {
		defer func() { seen[w] = true }()
		return seen[w]
	})
}

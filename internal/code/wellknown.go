package code

import (
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	pythonModules = "abc argparse asyncio base64 bisect calendar collections contextlib copy csv dataclasses datetime decimal enum " +
		"fractions functools glob hashlib heapq io itertools json logging math operator os pathlib random re shlex shutil " +
		"statistics string struct subprocess sys tempfile textwrap threading time typing unicodedata uuid warnings"
	// rustTraits are imported for their methods, so their names do not appear in the code.
	rustTraits = "Read Write BufRead Seek FromStr Hash Hasher Error Itertools Rng Deref Borrow"
)

var pythonMembers = sync.OnceValue(func() map[string]string {
	modules := map[string]string{}
	for module, names := range map[string]string{
		"abc":         "ABC abstractmethod",
		"bisect":      "bisect_left bisect_right insort",
		"collections": "Counter OrderedDict defaultdict deque namedtuple",
		"contextlib":  "contextmanager",
		"copy":        "deepcopy",
		"dataclasses": "dataclass",
		"datetime":    "timedelta",
		"decimal":     "Decimal ROUND_HALF_UP",
		"enum":        "Enum",
		"fractions":   "Fraction",
		"functools":   "cmp_to_key lru_cache reduce wraps",
		"heapq":       "heapify heappop heappush",
		"itertools":   "combinations groupby permutations zip_longest",
		"math":        "gcd sqrt",
		"pathlib":     "Path",
		"typing":      "Any Callable Dict Generator Iterable Iterator List Mapping Optional Sequence Set Tuple TypeVar Union",
	} {
		for name := range strings.FieldsSeq(names) {
			modules[name] = module
		}
	}
	return modules
})

var goPackages = sync.OnceValue(func() map[string]string {
	packages := map[string]string{}
	for name := range strings.FieldsSeq("bufio bytes cmp container/heap container/list context encoding/base64 encoding/binary " +
		"encoding/csv encoding/hex encoding/json errors flag fmt io io/fs iter log log/slog maps math math/big math/bits math/rand " +
		"net net/http net/url os os/exec path path/filepath reflect regexp runtime slices sort strconv strings sync sync/atomic " +
		"testing time unicode unicode/utf8") {
		packages[path.Base(name)] = name
	}
	return packages
})

// cHeaders holds the names of those headers that are mostly included for the sake of an example.
var cHeaders = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"assert.h": "assert static_assert",
		"stdio.h": "FILE EOF BUFSIZ stdin stdout stderr printf fprintf sprintf snprintf vprintf vsnprintf scanf sscanf puts " +
			"putchar getchar getline fopen perror remove rename",
	}
})

// wellKnownImports returns the standard imports for the names that the new code uses without importing them.
func (m *merger) wellKnownImports() string {
	var imports []string
	for _, p := range m.pieces {
		s := p.src
		if p.old != nil && p.old.text() == p.text() {
			continue
		}
		for i, word := range s.lang.words(s.code[p.head:p.stop]) {
			rest, dotted := strings.CutPrefix(s.code[p.head+i+len(word):], ".")
			member, line := wordAt(rest, 0), ""
			switch {
			case s.lang == golang && dotted && goPackages()[word] != "" && member != strings.ToLower(member) && !m.file.qualifies(word):
				line = `import "` + goPackages()[word] + `"`
			case s.lang != python:
			case word == "datetime" && (!dotted || among(member, "now strptime fromisoformat fromtimestamp today")):
				line = "from datetime import datetime"
			case dotted && among(word, pythonModules):
				line = "import " + word
			case pythonMembers()[word] != "":
				line = "from " + pythonMembers()[word] + " import " + word
			}
			if _, qualified := s.qualifier(p.head + i); line != "" && !qualified && !m.mayBeBound(p, word) {
				imports = appendNew(imports, line)
			}
		}
	}
	return strings.Join(imports, "\n")
}

// mayBeBound reports whether a name in p may mean something other than the standard one.
func (m *merger) mayBeBound(p *piece, name string) bool {
	if p.binds(name) || slices.ContainsFunc(p.children, func(member *node) bool { return member.binds(name) }) {
		return true
	}
	hasWildcard := slices.ContainsFunc(m.file.bindings(), func(b binding) bool { return b.member == "*" })
	return hasWildcard && (pythonMembers()[name] != "" || m.file.mentions(m.file.whole(), name))
}

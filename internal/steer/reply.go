package steer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/code"
	"miniagentic/internal/record"
	"miniagentic/internal/steer/locate"
)

// afterthought matches the start of what a model adds to the code that it was asked for.
var afterthought = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:(?:#|//) *(?i:example|test|usage)|print\(|console\.log\(|assert\b|if __name__|""")`)
})

// blocksOf takes a block for closed where it goes on from the main definition to examples.
func (q question) blocksOf(reply string) (blocks []code.Block, prose string) {
	blocks, prose = code.Blocks(reply)
	if n := len(blocks) - 1; n >= 0 && !blocks[n].Closed && q.whole == nil && !q.part.ChangesTests {
		if at := afterthought().FindStringIndex(blocks[n].Text); at != nil && q.definesMain(blocks[n].Text[:at[0]]) {
			blocks[n].Text, blocks[n].Closed = blocks[n].Text[:at[0]], true
		}
	}
	return blocks, prose
}

func (q question) definesMain(text string) bool {
	return slices.ContainsFunc(code.Definitions(q.shown[0].File.Path, text), func(d code.Definition) bool {
		return d.Name == cmp.Or(q.part.New, q.shown[0].Name)
	})
}

// maxPreamble is the size in bytes at which a reply with no code yet is taken to be going round in circles.
const maxPreamble = 1000

// isAnswered reports whether the rest of a reply that starts with text can be done without.
func (q question) isAnswered(text string) bool {
	if len(text) > maxPreamble && !strings.Contains(text, "```") {
		return true
	}
	if !strings.HasSuffix(text, "\n") {
		return false
	}
	blocks, _ := q.blocksOf(text)
	if len(blocks) == 0 || !blocks[len(blocks)-1].Closed || len(blocks) == 1 && q.isQuotation(blocks[0]) {
		return false
	}
	p, err := q.read(text)
	if err != nil && (q.byLine || q.passage != "") && len(blocks) >= 2 {
		return true
	}
	if err != nil { // the model may have quoted a line, but if it has given all the code, that is its answer
		return q.whole != nil && countLines(blocks[len(blocks)-1].Text) > 1 || q.whole == nil && q.definesMain(blocks[len(blocks)-1].Text)
	}
	// A change to functions in several files may come in several blocks.
	return !slices.ContainsFunc(q.shown, func(s locate.Suspect) bool { return s.Named && s.File != q.shown[0].File && !p.writes(s.Name) })
}

// read puts a reply's code into the files, in memory. Its error is an unusable.
func (q question) read(reply string) (*proposal, error) {
	blocks, prose := q.blocksOf(reply)
	p := &proposal{reason: reasonIn(prose), mendsAnother: q.onTopOf != nil}
	if earlier := q.onTopOf; earlier != nil {
		p.changes, p.files, p.written = slices.Clone(earlier.changes), slices.Clone(earlier.files), slices.Clone(earlier.written)
		p.summary = slices.Clone(earlier.summary)
	}
	if mended, ok := q.withLinesReplaced(blocks); ok {
		blocks = []code.Block{{Text: mended, Closed: true}}
	}
	before, problem := p.key(), "it holds no code block"
	for _, block := range blocks {
		var err error
		switch {
		case !block.Closed:
			problem = "it was cut off"
			continue
		case q.whole != nil:
			err = q.rewrite(p, block)
		case !q.holdsFunction(block), q.isQuotation(block):
			err = unusable("it holds only a fragment")
		default:
			err = q.merge(p, block)
		}
		if problem = "its code is the same as before"; err != nil {
			problem = err.Error()
		}
		if q.whole != nil && p.key() != before {
			break // a later block shows how to use the file
		}
	}
	unchanged := !slices.ContainsFunc(p.changes, func(c record.Change) bool { return !record.Same(c.Before, c.After) })
	if p.key() == before || unchanged {
		return nil, unusable("The reply changes nothing: " + problem + ".")
	}
	if name := q.part.New; name != "" && q.whole == nil && !p.writes(name) {
		return nil, unusable("The reply does not define " + name + ".")
	}
	return p, nil
}

// holdsFunction tells a block of definitions from a few lines of a body, in which a variable only looks like one.
func (q question) holdsFunction(block code.Block) bool {
	return slices.ContainsFunc(code.Definitions(q.shown[0].File.Path, block.Text), func(d code.Definition) bool {
		return d.Kind != code.Value || slices.Contains(q.part.Names, d.Name) ||
			slices.ContainsFunc(q.shown, func(s locate.Suspect) bool { return s.Name == d.Name })
	})
}

// rewrite takes a block for the whole of a short file.
func (q question) rewrite(p *proposal, block code.Block) error {
	file := q.whole
	if isCommand := slices.Contains([]string{"sh", "bash", "shell", "console", "diff"}, block.Label); isCommand && code.Language(file.Path) != "shell" {
		return unusable("it holds a command, not the file")
	}
	if kept, had := countLines(block.Text), countLines(file.Text); kept < had && (code.Language(file.Path) == "" || kept < had*2/3) {
		return unusable("it leaves out a part of the file")
	}
	if err := p.set(file, strings.TrimRight(block.Text, "\n")+"\n"); err != nil {
		return err
	}
	if q.onTopOf == nil && len(p.changes) > 0 {
		verb := "Changed "
		if file.Data == nil {
			verb = "Created "
		}
		p.summary = []string{verb + file.Path + "."}
	}
	return nil
}

func countLines(text string) (n int) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			n++
		}
	}
	return n
}

// merge puts each of a block's definitions in the shown file that has one of
// that name, and the rest in the main file.
func (q question) merge(p *proposal, block code.Block) error {
	main := q.shown[0]
	rest, elsewhere := block.Text, map[*locate.File]string{}
	for _, d := range code.Definitions(main.File.Path, block.Text) {
		defines := func(s locate.Suspect) bool {
			return slices.ContainsFunc(s.File.Definitions, func(own code.Definition) bool { return own.Name == d.Name })
		}
		switch home := slices.IndexFunc(q.shown, defines); {
		case !strings.Contains(rest, d.Text), d.Name == q.part.New:
		case home >= 0 && q.part.New != "" && q.onTopOf == nil && d.Kind == code.Function && !slices.Contains(q.part.Names, d.Name):
			rest = strings.Replace(rest, d.Text, "", 1) // the neighbour, copied, and maybe not faithfully
		case home >= 0 && q.shown[home].File == main.File:
		case home >= 0:
			elsewhere[q.shown[home].File] += d.Text + "\n"
			fallthrough
		case d.Owner == "" && slices.Contains(q.quoted, d.Name) && !q.part.ChangesTests:
			rest = strings.Replace(rest, d.Text, "", 1)
		}
	}
	err := p.merge(main, rest)
	for _, s := range q.shown {
		if text, ok := elsewhere[s.File]; ok && !q.part.ChangesTests {
			delete(elsewhere, s.File)
			err = p.merge(s, code.Imports(s.File.Path, block.Text)+"\n"+text)
		}
	}
	return err
}

// reasonIn returns the model's sentence on what was wrong, without its lead-in to the code.
func reasonIn(prose string) string {
	const limit = 400 // bytes
	first, _, _ := strings.Cut(strings.TrimSpace(prose), "\n")
	if strings.HasSuffix(first, ":") {
		first = first[:strings.LastIndex(first, ". ")+1]
	}
	if len(first) > limit || !strings.ContainsAny(first, ".。") {
		return ""
	}
	return first
}

package steer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/edit"
	"miniagentic/internal/record"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// proposal is the change that a reply stands for.
type proposal struct {
	changes []record.Change
	// files are the changed files as they would be, in the same order.
	files []*locate.File
	// written are the definitions that it replaces or adds.
	written []locate.Suspect
	// summary says what it changes, and reason is the model's word on why.
	summary []string
	reason  string
	// mendsAnother is true if it builds on an attempt that was taken back.
	mendsAnother bool
}

// key is the same for proposals that differ only in comments and layout.
func (p *proposal) key() string {
	var key strings.Builder
	for _, file := range p.files {
		fmt.Fprintln(&key, file.Path, code.Essence(file.Path, file.Text))
	}
	return key.String()
}

func (p *proposal) writes(name string) bool {
	return slices.ContainsFunc(p.written, func(s locate.Suspect) bool { return s.Name == name })
}

func (p *proposal) merge(near locate.Suspect, snippet string) error {
	file := near.File
	if i := p.indexOf(file.Path); i >= 0 {
		file = p.files[i]
	}
	merged, err := code.Merge(file.Path, file.Text, snippet, near.Definition)
	if err != nil || len(merged.Replaced)+len(merged.Added) == 0 && !importsDiffer(file, merged.Text) {
		return err
	}
	if err := p.set(file, merged.Text); err != nil || p.indexOf(file.Path) < 0 {
		return err
	}
	names := slices.Concat(merged.Replaced, merged.Added)
	for _, s := range p.written {
		names = append(names, qualified(s.Definition))
	}
	p.written = slices.DeleteFunc(p.written, func(s locate.Suspect) bool { return s.File.Path == file.Path })
	file = p.files[p.indexOf(file.Path)]
	for _, d := range file.Definitions {
		if slices.Contains(names, qualified(d)) {
			p.written = append(p.written, locate.Suspect{File: file, Definition: d})
		}
	}
	if len(p.written) == 0 {
		p.written = []locate.Suspect{{File: file, Definition: near.Definition}}
	}
	if len(merged.Added) > 0 {
		p.summary = append(p.summary, fmt.Sprintf("Added `%s` to %s.", strings.Join(merged.Added, "`, `"), file.Path))
	}
	if len(merged.Replaced) > 0 || len(merged.Added) == 0 {
		p.summary = append(p.summary, fmt.Sprintf("Changed `%s` in %s.", cmp.Or(strings.Join(merged.Replaced, "`, `"), "the imports"), file.Path))
	}
	return nil
}

func importsDiffer(file *locate.File, text string) bool {
	return code.Imports(file.Path, file.Text) != code.Imports(file.Path, text)
}

func qualified(d code.Definition) string { return strings.TrimPrefix(d.Owner+"."+d.Name, ".") }

func (p *proposal) indexOf(name string) int {
	return slices.IndexFunc(p.files, func(file *locate.File) bool { return file.Path == name })
}

// set gives a file a new text, in its own encoding and with its own line endings.
func (p *proposal) set(file *locate.File, text string) error {
	after, err := file.Rewrite(text)
	if err != nil {
		return unusable(err.Error())
	}
	if after.Text == file.Text {
		return nil
	}
	parsed := locate.Parse(file.Path, after.Bytes())
	if parsed == nil {
		return unusable("its code is not text")
	}
	if i := p.indexOf(file.Path); i >= 0 {
		p.files[i], p.changes[i].After = parsed, parsed.Data
	} else {
		p.files, p.changes = append(p.files, parsed), append(p.changes, record.Change{Path: file.Path, Before: file.Data, After: parsed.Data})
	}
	return nil
}

// vet refuses a proposal that is plainly wrong, where no failing check is there to tell.
func (a *attempts) vet(ctx context.Context, p *proposal) error {
	if a.plan.failure != nil {
		return nil
	}
	if name := a.part.Parameter; name != "" && len(p.written) > 0 && !slices.ContainsFunc(p.written, func(s locate.Suspect) bool {
		_, bare := code.SplitDocumentation(s.File.Path, s.Definition)
		return strings.Count(bare, name) > 1
	}) {
		return unusable("The reply makes no use of " + name + ".")
	}
	matters := a.plan.whole != nil || a.part.AboutProse
	for i, file := range p.files {
		before, _ := edit.Decode(p.changes[i].Before) // it was read as text
		matters = matters || code.Essence(file.Path, before.Text) != code.Essence(file.Path, file.Text)
		if broken := (edit.Checker{Untrusted: a.project.Workspace.Dir()}).Breakage(ctx, file.Path, before.Text, file.Text); broken != "" {
			return unusable(fmt.Sprintf("The reply would break the syntax of %s: %s", path.Base(file.Path), broken))
		}
	}
	if !matters {
		return unusable("The reply changes only comments and layout.")
	}
	return nil
}

// export passes a new definition on in the way that its neighbours are: by a line
// of its own in JavaScript, and in the __init__.py files in Python.
func (a *attempts) export(ctx context.Context, p *proposal, near locate.Suspect) error {
	name := a.plan.part.New
	isPublic := func(d code.Definition) bool {
		return d.Owner == "" && d.Kind != code.Value && !strings.HasPrefix(d.Name, "_")
	}
	i := slices.IndexFunc(p.written, func(s locate.Suspect) bool { return s.Name == name && isPublic(s.Definition) })
	if i < 0 {
		return nil
	}
	if home := p.written[i].File; code.Language(home.Path) == "javascript" {
		text := code.ExportOneByOne(home.Text, name)
		if a.part.Exports {
			text = code.ExportAsProperty(text, name)
		}
		return p.set(home, text)
	} else if code.Language(home.Path) != "python" {
		return nil
	}
	for _, source := range a.files().Sources(ctx) {
		if path.Base(source) != "__init__.py" || p.indexOf(source) >= 0 || a.files().File(source) == nil {
			continue
		}
		file, siblings := a.files().File(source), []code.Definition{near.Definition}
		if path.Dir(source) == path.Dir(near.File.Path) {
			siblings = append(siblings, near.File.Definitions...)
		} else if top, _, _ := strings.Cut(source, "/"); !strings.HasPrefix(near.File.Path, top+"/") {
			continue
		}
		for _, sibling := range siblings {
			if sibling.Name == "" || !isPublic(sibling) || p.indexOf(source) >= 0 || slices.Contains(intent.Identifiers(file.Text), name) {
				continue
			}
			if err := p.set(file, code.ExportBeside(file.Text, sibling.Name, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

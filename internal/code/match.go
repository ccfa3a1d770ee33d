package code

import (
	"slices"
	"strings"
)

// piece is a definition of the snippet and its fate.
type piece struct {
	*node
	// old is the definition that it replaces. If there is none, into is the class or group that it joins, if any.
	old, into *node
}

// collect turns statements of the snippet into pieces. A class that the file has is taken apart into its members.
func (m *merger) collect(nodes []*node, into *node) {
	for _, n := range nodes {
		switch {
		case n.role == wrapper && n.src.lang == golang:
			m.collectGroup(n)
		case n.role == wrapper:
			holdsCode := slices.ContainsFunc(n.children, func(c *node) bool { return c.is(Function) || c.is(Type) })
			if holdsCode && (n.name != "tests" || m.isTest || m.near != nil && m.near.parent != nil && m.near.parent.name == n.name) {
				m.collect(n.children, into)
			}
		case n.role != definition || n.exportList() >= 0:
		case n.name == "module.exports" && m.file.exports() != nil:
			// One export must not take the place of a list of them.
		case n.class && m.classFor(n) != nil:
			class := m.classFor(n)
			m.classes = append(m.classes, piece{node: n, old: class})
			for _, member := range n.children {
				member.owner = class.name
			}
			m.collect(n.children, class)
		default:
			m.pieces = append(m.pieces, &piece{node: n, into: into})
		}
	}
}

// collectGroup takes a group of Go declarations apart if the file has one of them. Otherwise it stays whole, as iota needs.
func (m *merger) collectGroup(group *node) {
	for _, n := range group.children {
		if known := m.file.named(n.name, ""); len(known) > 0 && n.name != "_" {
			m.collect(group.children, known[0].parent)
			return
		}
	}
	if len(group.children) > 0 && !strings.Contains(m.file.text, group.text()) {
		group.name, group.rule = group.children[0].name, group.children[0].rule
		m.pieces = append(m.pieces, &piece{node: group})
	}
}

// named returns the definitions of a name and an owner.
func (s *source) named(name, owner string) []*node {
	var found []*node
	for _, n := range s.all {
		if n.role == definition && n.name == name && n.owner == owner {
			found = append(found, n)
		}
	}
	return found
}

// nearClass returns the class that the model was shown, or was shown a member of.
func (m *merger) nearClass() *node {
	if m.near == nil || m.near.class {
		return m.near
	}
	return m.near.enclosingClass()
}

// classFor returns the class of the file that the snippet's class n stands for, or nil.
func (m *merger) classFor(n *node) *node {
	near := m.nearClass()
	holdsNear := near != nil && slices.ContainsFunc(n.children, func(c *node) bool { return c.name == m.near.name })
	var best *node
	most := -1
	for _, old := range m.file.all {
		if !old.class || old.open < 0 || old.name != n.name || old.variant != n.variant || n.owner != "" && old.owner != n.owner {
			continue
		}
		// The same trait may be implemented for several arguments.
		if strings.HasPrefix(n.variant, "impl ") && old != near && traitArguments(old) != traitArguments(n) {
			continue
		}
		score := points(old.text() == n.text(), 16) + points(old.signature() == n.signature(), 4) + points(old == near, 2) + points(old.owner == n.owner, 1) +
			points(slices.ContainsFunc(n.children, old.hasMember), 8)
		if score > most {
			best, most = old, score
		}
	}
	// Models put a method into an impl without its trait, or into a Java class of their own naming.
	misplaced := holdsNear && (n.variant == "impl" && n.name == near.name || n.src.lang == java && among(n.name, "Main Solution"))
	if misplaced && (best == nil || !best.hasMember(m.near)) {
		return near
	}
	return best
}

func traitArguments(impl *node) string {
	trait, _, _ := strings.Cut(impl.src.codeOf(impl.header()), " for ")
	_, arguments, _ := strings.Cut(trait, strings.TrimPrefix(impl.variant, "impl "))
	return squeeze(arguments)
}

func (n *node) hasMember(like *node) bool {
	return like.role == definition && slices.ContainsFunc(n.children, func(c *node) bool { return c.name == like.name })
}

func points(condition bool, worth int) int {
	if condition {
		return worth
	}
	return 0
}

// candidates returns the definitions that p may replace.
func (m *merger) candidates(p *piece) []*node {
	var found []*node
	for _, old := range m.file.all {
		sameName := old.name == p.name || old.variant == "constants" && p.variant == old.variant
		if old.role == definition && sameName && m.fits(p, old) {
			found = append(found, old)
		}
	}
	return found
}

func (m *merger) fits(p *piece, old *node) bool {
	switch {
	case p.kind == Type && old.kind == Type && p.variant != old.variant, p.class && old.class && old.open >= 0:
		return false
	case p.src.lang.semicolons && (p.kind == Type) != (old.kind == Type), p.src.lang != python && !p.src.lang.isScript() && p.kind != old.kind:
		return false
	case p.variant != "" && p.variant != old.variant && (old.variant != "" || p.variant != "get"):
		return false
	case p.src.lang == golang && among(p.name, "_ init") && old != m.near:
		return old.text() == p.text() || p.name == "init" && len(m.file.named("init", "")) == 1
	case p.into != nil && p.into.class:
		return old.enclosingClass() == p.into
	case p.owner != "" || p.src.lang == golang:
		return old.owner == p.owner
	case old.owner == "":
		return !p.method || old.method || p.src.lang.isScript() || old == m.near
	}
	// The snippet has left out the class.
	return old == m.near || p.method || p.src.lang == java || p.parent == nil && p.indent() != "" ||
		old.enclosingClass() != nil && old.enclosingClass() == m.nearClass() && p.kind == old.kind && !old.method && len(m.file.named(p.name, "")) == 0
}

// match finds what each piece replaces. Surer matches go first, so that no guess takes their definition.
func (m *merger) match() {
	taken := map[*node]*piece{}
	for _, sure := range []func(p *piece, old *node) bool{
		func(p *piece, old *node) bool { return old == m.near && p.text() == old.text() },
		func(p *piece, old *node) bool {
			return len(m.pieces) > 1 && p.text() == old.text() && m.inScope(p, old)
		},
		func(p *piece, old *node) bool { return p.signature() == old.signature() && m.inScope(p, old) },
		func(p *piece, old *node) bool {
			return p.src.lang != java || !p.is(Function) || old == m.near || p.parameterTypes() == old.parameterTypes()
		},
	} {
		for _, p := range m.pieces {
			if p.old != nil {
				continue
			}
			most := -1
			for _, old := range m.candidates(p) {
				if score := m.score(p, old); taken[old] == nil && sure(p, old) && score > most {
					p.old, most = old, score
				}
			}
			if p.old != nil {
				taken[p.old] = p
			}
		}
	}
	m.dropDrafts()
}

// inScope reports whether old is where p would be looked for first, as a like signature in another class means little.
func (m *merger) inScope(p *piece, old *node) bool {
	class := m.nearClass()
	if m.near != nil && m.near.name == p.name && p.owner == "" && old.owner != m.near.owner && m.fits(p, m.near) {
		return false
	}
	return p.into != nil || class == nil || !class.hasMember(p.node) || old.enclosingClass() == class || old.owner == ""
}

func (m *merger) score(p *piece, old *node) int {
	return points(p.src.lang == java && p.parameterTypes() == old.parameterTypes(), 64) +
		points(old == m.near && (old.variant != "stub" || p.isEmpty()), 32) +
		points(old.enclosingClass() == m.nearClass() && old.owner != "" && (p.method || p.indent() != ""), 16) +
		points(old.owner == p.owner, 8) + points(old.variant == p.variant, 4) + points(old.kind == p.kind, 2) + points(old.parent == nil, 1)
}

// dropDrafts keeps the last version of what the snippet defines twice, as in "before" and "after".
func (m *merger) dropDrafts() {
	var kept []*piece
	for _, p := range m.pieces {
		i := slices.IndexFunc(kept, func(draft *piece) bool {
			return p.old == nil && draft.fullName() == p.fullName() && draft.variant == p.variant && draft.kind == p.kind &&
				p.variant != "stub" && p.name != "_" && (p.src.lang != java || draft.parameterTypes() == p.parameterTypes())
		})
		if i < 0 {
			kept = append(kept, p)
		} else if !p.is(Value) {
			kept[i].node = p.node
		}
	}
	m.pieces = kept
}

// parameterTypes returns what tells Java overloads apart.
func (n *node) parameterTypes() string {
	var types []string
	for _, p := range n.src.items(n.parameters()) {
		types = append(types, squeeze(strings.TrimPrefix(strings.TrimSuffix(n.src.codeOf(p), wordBefore(n.src.code, p.end)), "final ")))
	}
	return strings.Join(types, ",")
}

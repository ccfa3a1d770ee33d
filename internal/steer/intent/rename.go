package intent

import (
	"slices"
	"strings"
)

// renames returns a part for each name that a clause renames, or nil if it asks for more than that.
func renames(text string) (parts []Part) {
	at := renaming().FindStringSubmatchIndex(text)
	if at == nil || qualifiedRename().MatchString(withoutCode(text)) {
		return nil
	}
	match := renaming().FindStringSubmatch(text)
	from, to, rest := match[1]+match[3], match[2]+match[4], text[max(at[5], at[9]):]
	if among(extensions, "."+from) && strings.Contains(text, "."+from) { // a file's name
		return nil
	}
	for {
		part := newPart(text, Rename)
		part.From, part.To = from, to
		if parts = append(parts, part); len(parts) > 1 {
			parts[len(parts)-1].Text = "Rename " + from + " to " + to
		}
		if match = nextPair().FindStringSubmatch(rest); match == nil {
			return parts
		}
		from, to, rest = match[1], match[2], rest[len(match[0]):]
	}
}

// asRename reads a whole request such as "`a` is a poor name. Call it `b`". Any other part is returned as it is.
func asRename(p Part) Part {
	sentences := withoutCode(p.Text)
	ordersMore := slices.ContainsFunc(actions(p.Text), func(a action) bool {
		clause := sentences[a.at:]
		at := namesAnew().FindStringIndex(clause)
		return (at == nil || at[0] > 0) && !followsRename().MatchString(clause)
	})
	if p.Kind != Rename && len(p.Names) == 2 && namesAnew().MatchString(sentences) && !ordersMore && !qualifiedRename().MatchString(sentences) {
		p.Kind, p.From, p.To = Rename, p.Names[0], p.Names[1]
	}
	return p
}

// MayRename reports whether a part that was not read as a rename speaks of a name, and could be one.
func (p Part) MayRename() bool {
	sentences := withoutCode(p.Text)
	return p.Kind != Rename && p.New == "" && len(p.Names) > 0 && speaksOfName().MatchString(sentences) &&
		!qualifiedRename().MatchString(dropsOldName().ReplaceAllString(sentences, ""))
}

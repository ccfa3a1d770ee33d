package skills

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxSuggestions   = 8
	briefDescription = 160
)

// Prompt returns the system prompt's section on skills, in at most limit bytes.
// Installed skills have descriptions, which get shorter and then go as the
// skills get more; those whose names do not fit either are only counted.
func (c *Catalog) Prompt(limit int) string {
	const intro = "If a skill fits the task, load it first: "
	for _, width := range []int{maxDescription, 320, briefDescription, 80, 40} {
		var text strings.Builder
		text.WriteString(intro + strings.Join(c.builtIn, ", "))
		for _, skill := range c.installed {
			if text.Len() <= limit {
				text.WriteString(skill.line(width))
			}
		}
		if text.Len() <= limit {
			return text.String()
		}
	}
	names := slices.Clone(c.builtIn)
	for _, skill := range c.installed {
		names = append(names, skill.Name)
	}
	const more = "and %d more; give a keyword as the name to search"
	text := intro
	for i, name := range names {
		if i == len(names)-1 && len(text)+len(name) <= limit {
			return text + name
		}
		if rest := fmt.Sprintf(more, len(names)-i); len(text)+len(name)+len(", ")+len(rest) > limit {
			if text += rest; len(text) <= limit {
				return text
			}
			break
		}
		text += name + ", "
	}
	return ""
}

func (s Skill) line(width int) string {
	return "\n- " + s.Name + ": " + shorten(s.Description, width)
}

// unknown lists the skills whose names resemble name, or whose descriptions have its words.
func (c *Catalog) unknown(name string) error {
	scores := map[string]int{}
	found := slices.DeleteFunc(c.List(), func(skill Skill) bool {
		scores[skill.Name] = skill.score(name)
		return scores[skill.Name] == 0
	})
	if len(found) == 0 {
		return fmt.Errorf("no skill matches %q; go on without one", name)
	}
	slices.SortStableFunc(found, func(a, b Skill) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	var list strings.Builder
	for _, skill := range found[:min(len(found), maxSuggestions)] {
		list.WriteString(skill.line(briefDescription))
	}
	return fmt.Errorf("no skill is named %q; if one of these fits, load it by its name:%s", name, list.String())
}

// score compares only the start of each word, which forgives endings and most slips.
func (s Skill) score(query string) (score int) {
	description := strings.ToLower(s.Description)
	for word := range strings.SplitSeq(query, "-") {
		if len(word) < 2 {
			continue
		}
		if strings.Contains(s.Name, fmt.Sprintf("%.3s", word)) {
			score += len(word)
		}
		if strings.Contains(s.Name+" "+description, fmt.Sprintf("%.6s", word)) {
			score += 2 * len(word)
		}
	}
	return score
}

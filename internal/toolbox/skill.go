package toolbox

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"miniagentic/internal/skills"
	"miniagentic/tool"
)

type skillArgs struct {
	Name string `json:"name"`
}

// Skill returns the tool that loads a skill. It calls allowRead with the
// skill's folder, whose other files the model may then need.
func Skill(catalog *skills.Catalog, allowRead func(dir string)) tool.Tool {
	return tool.New("skill", "Load a skill's instructions.", tool.Reads,
		func(ctx context.Context, args skillArgs) (tool.Result, error) {
			body, dir, err := catalog.Open(args.Name)
			if err != nil {
				return tool.Result{}, err
			}
			allowRead(dir)
			heading := fmt.Sprintf("Follow these instructions. Their files are in %s\n\n", filepath.ToSlash(dir))
			const more = "\n[cut; for the rest, read SKILL.md in that folder with start_line=%d]"
			if room := tool.ScopeOf(ctx).Limit - len(heading); len(body) > room {
				body = firstLines(body, room-len(fmt.Sprintf(more, len(body))))
				body += fmt.Sprintf(more, strings.Count(body, "\n")+1)
			}
			return tool.Result{Text: heading + body, Pinned: true}, nil
		})
}

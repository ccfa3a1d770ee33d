package toolbox_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"miniagentic/internal/skills"
	"miniagentic/internal/toolbox"
	"miniagentic/tool"
)

func TestSkillTool(t *testing.T) {
	dir := t.TempDir()
	text := "---\nname: long\ndescription: d\n---\n" + strings.Repeat("Étape.\n", 500)
	if err := os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var allowed string
	skill := toolbox.Skill(skills.Load(skills.Options{Dirs: []string{dir}, Cache: t.TempDir()}), func(dir string) { allowed = dir })
	load := func(name string) (tool.Result, error) {
		return skill.Call(tool.WithScope(t.Context(), tool.Scope{Limit: 2500}), json.RawMessage(`{"name":"`+name+`"}`))
	}

	wire := fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`, skill.Name, skill.Description, skill.Schema)
	if len(wire) > 220 || skill.Effect != tool.Reads {
		t.Errorf("%d bytes, effect %d: %s", len(wire), skill.Effect, wire)
	}
	if _, err := load("excel"); err == nil || !strings.Contains(err.Error(), "xlsx") || allowed != "" {
		t.Errorf("an unknown name gave %v, and allowed %q", err, allowed)
	}
	result, err := load("pdf")
	script := filepath.ToSlash(filepath.Join(allowed, "../run.py"))
	if err != nil || !result.Pinned || !strings.Contains(result.Text, filepath.ToSlash(allowed)+"\n") || !strings.Contains(result.Text, script) {
		t.Errorf("allowed %s, and got %+v, %v", allowed, result, err)
	}
	result, err = load("long")
	next := fmt.Sprintf("start_line=%d]", strings.Count(result.Text, "Étape.\n"))
	if err != nil || len(result.Text) > 2500 || !strings.HasSuffix(result.Text, next) || allowed != dir {
		t.Errorf("allowed %s, and got %d bytes, %v: %s", allowed, len(result.Text), err, result.Text)
	}
}

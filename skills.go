package miniagentic

// Skill is a set of instructions that the model can load when it needs them.
type Skill struct {
	Name, Description string
	// Source is the path of its SKILL.md, or "built-in".
	Source string
}

// Skills lists the skills on offer, and says why any others were skipped.
func (a *Agent) Skills() (offered []Skill, problems []error) {
	if a.project.Skills == nil {
		return nil, nil
	}
	for _, skill := range a.project.Skills.List() {
		offered = append(offered, Skill(skill))
	}
	return offered, a.project.Skills.Problems()
}

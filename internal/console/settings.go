package console

import "errors"

func (c *Console) tools(out call) error {
	var rows [][]any
	for _, t := range c.Agent.Tools() {
		rows = append(rows, []any{t.Name, Brief(t.Description, 100)})
	}
	return writeList(out, rows, "No tools.")
}

func (c *Console) skills(out call) error {
	skills, problems := c.Agent.Skills()
	var rows [][]any
	for _, skill := range skills {
		rows = append(rows, []any{skill.Name, Brief(skill.Description, 70), skill.Source})
	}
	return errors.Join(writeList(out, rows, "Skills are turned off."), errors.Join(problems...))
}

func (c *Console) mcp(out call) error {
	if !c.Config.MCP {
		return writeList(out, nil, "MCP is turned off by tools.enable_mcp.")
	}
	var rows [][]any
	for _, server := range c.Agent.MCPServers() {
		detail := Count(server.Tools, "tool")
		if server.Err != nil {
			detail = Brief(server.Err.Error(), 200)
		}
		rows = append(rows, []any{server.Name, server.State, detail})
	}
	return writeList(out, rows, "No MCP servers are in use. List yours in "+c.Config.MCPConfigPath)
}

func (c *Console) config(out call) error {
	var rows [][]any
	for _, setting := range c.Config.Settings() {
		switch {
		case setting.Name == "workspace_dir" && c.moved:
			setting.Value, setting.Source = c.Agent.Workspace(), "/path"
		case (setting.Name == "model" || setting.Source == "--provider") && c.switched:
			setting.Source = "/model"
		}
		rows = append(rows, []any{setting.Name, setting.Value, setting.Source})
	}
	return writeTable(out, rows)
}

package console

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"miniagentic"
	"miniagentic/internal/config"
	"miniagentic/internal/provider"
	"miniagentic/llm"
)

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
		rows = append(rows, []any{setting.Name, setting.Value, setting.Source})
	}
	return writeTable(out, rows)
}

func (c *Console) model(out call) error {
	switch args := words(out.arg); {
	case len(args) == 0:
	case len(args) == 1 && args[0] == "list":
		return c.listModels(out)
	case len(args) == 1:
		if err := c.switchModel(out, c.Agent.Provider(), args[0]); err != nil {
			return err
		}
	case len(args) == 2 && slices.Contains(provider.Names, args[0]):
		if err := c.switchModel(out, args[0], args[1]); err != nil {
			return err
		}
	default:
		return ErrUsage
	}
	info, err := c.Agent.Model(out)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, DescribeModel(c.Agent.Provider(), info))
	return nil
}

func (c *Console) listModels(out call) error {
	names, err := c.Agent.Models(out)
	if err != nil {
		return err
	}
	current, _ := c.Agent.Model(out) // the list is of most use when there is none
	var rows [][]any
	for _, name := range names {
		if name == current.Name {
			name += "  (in use)"
		}
		rows = append(rows, []any{name})
	}
	return writeList(out, rows, "The server has no models.")
}

func (c *Console) switchModel(out call, providerName, name string) error {
	// The settings are read again because a host and key belong to one provider.
	sources := c.sources
	sources.Flags = map[string]string{}
	maps.Copy(sources.Flags, c.sources.Flags)
	if providerName != c.Agent.Provider() {
		sources.Flags["provider"] = providerName
		delete(sources.Flags, "host")
	}
	sources.Flags["model"] = name
	cfg, err := config.Load(sources)
	if err != nil {
		return err
	}
	err = c.Agent.SetProvider(out, miniagentic.Endpoint{Provider: cfg.Provider, Host: cfg.Host, Model: name, APIKey: cfg.APIKey})
	if llm.IsKind(err, llm.NoModel) {
		return errors.Join(err, errors.New("/model list shows the models there are"))
	} else if err != nil {
		return err
	}
	c.Config, c.sources = cfg, sources
	return config.RememberModel(sources.Dirs, providerName, name)
}

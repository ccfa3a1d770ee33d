package config

const (
	ollamaHost = "OLLAMA_HOST"
	confirmRun = "MINIAGENTIC_CONFIRM_RUN"

	usualPrompt = "system_prompt.md"
	usualSkills = "skills"
	usualMCP    = "mcp.json"
)

// setting is one row of the table of all settings.
type setting struct {
	// name is also the key in config.yaml, unless notInFile.
	name           string
	notInFile      bool
	flag, variable string
	fallback       string
	field
}

// settings returns the table, bound to the fields of c. Paths start from dir.
func settings(c *Config, dir string) []setting {
	return []setting{
		providerSetting(c),
		{name: "api_base", flag: "host", variable: ollamaHost, field: baseURL(&c.Host, c.Provider == "ollama")},
		{name: "api_key", variable: "MINIAGENTIC_API_KEY", field: secret(&c.APIKey)},
		modelSetting(c),
		{name: "context_window", flag: "context", field: one(&c.ContextWindow, whole(256))},
		{name: "think", flag: "think", field: one(&c.Think, thinking)},
		{name: "cloud_url", variable: "MINIAGENTIC_CLOUD_URL", field: baseURL(&c.CloudURL, false)},
		{name: "workspace_dir", flag: "workspace", variable: "MINIAGENTIC_WORKSPACE", fallback: ".", field: one(&c.Workspace, fromHere)},
		{name: "system_prompt_path", fallback: usualPrompt, field: one(&c.promptPath, from(dir))},

		{name: "max_steps", variable: "MAX_TOOL_ROUNDS", fallback: "40", field: one(&c.MaxRounds, whole(1))},
		{name: "attempts", flag: "attempts", field: one(&c.Attempts, whole(1))},
		{name: "char_budget", notInFile: true, variable: "CONTEXT_CHAR_BUDGET", field: one(&c.CharBudget, whole(1))},
		{name: "malformed_retries", notInFile: true, variable: "MAX_MALFORMED_RETRIES", fallback: "3", field: one(&c.MalformedRetries, whole(0))},

		{name: "yes", notInFile: true, flag: "yes", variable: confirmRun, field: unasked(&c.Yes)},
		{name: "read_only", notInFile: true, flag: "read-only", variable: "MINIAGENTIC_READ_ONLY", field: one(&c.ReadOnly, boolean)},
		{name: "allow_network", notInFile: true, flag: "allow-network", field: one(&c.AllowNetwork, boolean)},
		{name: "setup", notInFile: true, flag: "setup", field: one(&c.Setup, boolean)},
		{name: "plain", notInFile: true, flag: "plain", field: one(&c.Plain, boolean)},
		{name: "no_color", notInFile: true, variable: "NO_COLOR", field: one(&c.NoColor, present)},
		{name: "permissions.allow", flag: "allow", field: many((*[]string)(&c.Allow), rule)},

		{name: "sandbox.backend", flag: "sandbox", variable: "MINIAGENTIC_SANDBOX", fallback: "auto",
			field: one(&c.Sandbox.Backend, oneOf("auto", "bwrap", "landlock", "macos", "docker", "podman", "none"))},
		{name: "sandbox.writable", field: many(&c.Sandbox.Writable, from(dir))},
		{name: "sandbox.readable", field: many(&c.Sandbox.Readable, from(dir))},
		{name: "sandbox.env", field: many(&c.Sandbox.Env, variableName)},
		{name: "sandbox.image", field: one(&c.Sandbox.Image, text)},

		{name: "retry.enabled", fallback: "true", field: one(&c.Retry.Enabled, boolean)},
		{name: "retry.max_retries", fallback: "3", field: one(&c.Retry.MaxRetries, whole(0))},
		{name: "retry.initial_delay", fallback: "1", field: one(&c.Retry.InitialDelay, seconds(0))},
		{name: "retry.max_delay", fallback: "60", field: one(&c.Retry.MaxDelay, seconds(0))},
		{name: "retry.exponential_base", fallback: "2", field: one(&c.Retry.ExponentialBase, number(1))},

		{name: "tools.enable_file_tools", fallback: "true", field: one(&c.FileTools, boolean)},
		{name: "tools.enable_bash", fallback: "true", field: one(&c.Bash, boolean)},
		{name: "tools.enable_note", fallback: "true", field: one(&c.Note, boolean)},
		{name: "tools.enable_skills", fallback: "true", field: one(&c.Skills, boolean)},
		{name: "tools.skills_dir", fallback: usualSkills, field: one(&c.SkillsDir, from(dir))},
		{name: "tools.enable_mcp", fallback: "true", field: one(&c.MCP, boolean)},
		{name: "tools.mcp_config_path", fallback: usualMCP, field: one(&c.MCPConfigPath, from(dir))},
		{name: "tools.mcp.connect_timeout", fallback: "10", field: one(&c.MCPConnectTimeout, seconds(0.001))},
		{name: "tools.mcp.execute_timeout", fallback: "60", field: one(&c.MCPExecuteTimeout, seconds(0.001))},
		{name: "tools.mcp.sse_read_timeout", fallback: "120", field: one(&c.MCPSSEReadTimeout, seconds(0.001))},
	}
}

// The provider and the model are also consulted before the table is.

func modelSetting(c *Config) setting {
	return setting{name: "model", flag: "model", variable: "MINIAGENTIC_MODEL", field: one(&c.Model, text)}
}

func providerSetting(c *Config) setting {
	return setting{name: "provider", flag: "provider", variable: "MINIAGENTIC_PROVIDER", fallback: "ollama", field: one(&c.Provider, provider)}
}

func provider(s string) (string, error) {
	return oneOf("ollama", "anthropic", "openai", "openai-responses", "cloud")(s)
}

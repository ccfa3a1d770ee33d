package console

import (
	"cmp"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/internal/config"
	"miniagentic/llm"
)

// agentOptions turns settings into the library's options.
func agentOptions(cfg config.Config) miniagentic.Options {
	opts := miniagentic.Options{
		Workspace: cfg.Workspace,

		Provider: cfg.Provider, Host: cfg.Host, Model: cfg.Model, APIKey: cfg.APIKey,
		ContextWindow: cfg.ContextWindow,
		Think:         llm.Think(cfg.Think),
		Retry:         &llm.RetryPolicy{},
		Limits:        agent.Limits{Rounds: cfg.MaxRounds, History: cfg.CharBudget, MalformedRetries: cmp.Or(cfg.MalformedRetries, -1)},
		Attempts:      cfg.Attempts,

		SystemPrompt: cfg.SystemPrompt,
		ReadOnly:     cfg.ReadOnly,
		Yes:          cfg.Yes,
		Allow:        cfg.Allow,
		AllowNetwork: cfg.AllowNetwork,
		Sandbox:      miniagentic.Sandbox(cfg.Sandbox),

		Sessions:  true,
		Undo:      true,
		Notes:     cfg.Note,
		Skills:    cfg.Skills,
		SkillDirs: []string{cfg.SkillsDir},
		Redact:    cfg.Secrets,
	}
	if retry := cfg.Retry; retry.Enabled {
		opts.Retry = &llm.RetryPolicy{MaxRetries: retry.MaxRetries, InitialDelay: retry.InitialDelay, MaxDelay: retry.MaxDelay, Base: retry.ExponentialBase}
	}
	if cfg.MCP {
		opts.MCP = miniagentic.MCP{
			File: cfg.MCPConfigPath, Workspace: true,
			ConnectTimeout: cfg.MCPConnectTimeout, ExecuteTimeout: cfg.MCPExecuteTimeout, SSEReadTimeout: cfg.MCPSSEReadTimeout,
		}
	}
	if cfg.File != "" {
		opts.Protect = []string{cfg.File}
	}
	if !cfg.FileTools {
		opts.Without = append(opts.Without, "tree", "ls", "find", "grep", "read", "edit", "write", "mkdir")
	}
	if !cfg.Bash {
		opts.Without = append(opts.Without, "run")
	}
	return opts
}

package miniagentic

import (
	"context"
	"os"
	"path/filepath"

	"miniagentic/agent"
	"miniagentic/internal/home"
	"miniagentic/internal/project"
	"miniagentic/internal/sandbox"
	"miniagentic/llm"
	"miniagentic/tool"
)

// Options configure an [Agent]. The zero value works in the current folder,
// with a model of the local Ollama, and stores nothing.
type Options struct {
	// Workspace is the folder to work in. A leading ~ is expanded.
	Workspace string

	// Provider is "ollama" (the default), "anthropic", "openai", "openai-responses"
	// or "cloud", a mini-agentic-cloud service at Host with its token in APIKey.
	Provider string
	// Host is the provider's base URL. For Ollama it defaults to OLLAMA_HOST.
	Host string
	// Model is the model's name. On Ollama it defaults to one that is installed.
	Model string
	// APIKey defaults to the variable of the host's vendor, such as ANTHROPIC_API_KEY.
	APIKey string
	// Client is a model of your own, used in place of the four fields above.
	Client llm.Model
	// ContextWindow is in tokens; 0 leaves it to the model.
	ContextWindow int
	Think         llm.Think
	// Retry applies to every provider but Ollama. Nil means [llm.DefaultRetry].
	Retry *llm.RetryPolicy
	// KeepLoaded keeps Ollama's model in memory until Close.
	KeepLoaded bool
	// Limits bound each request. A zero field takes its default; for no
	// retries, make MalformedRetries negative.
	Limits agent.Limits
	// Attempts is how often a request may try to get its check to pass. 0 means
	// 10 for a local model, and no extra ones for a hosted model, which costs money.
	Attempts int

	// SystemPrompt replaces the built-in instructions. The workspace,
	// AGENTS.md, notes and skills are still added, the last in place of any {SKILLS_METADATA}.
	SystemPrompt string
	// Tools are offered beside the built-in ones. Those that execute need
	// approval, and what they change in the workspace can be undone.
	Tools []tool.Tool
	// Without names built-in tools to leave out.
	Without []string
	// ReadOnly offers only the tools that read, starts no MCP server, and refuses shell lines.
	ReadOnly bool

	// Approve is asked before a command runs. Nil implies Yes.
	Approve func(context.Context, Approval) (Decision, error)
	// Yes runs sandboxed commands and tools without asking. It covers neither
	// the network nor secret files.
	Yes bool
	// Allow lists what needs no question: word prefixes such as "go test *", and tool names.
	Allow []string
	// AllowNetwork gives every command the network without asking.
	AllowNetwork bool
	Sandbox      Sandbox

	// Home is the folder for everything stored. It defaults to
	// MINIAGENTIC_HOME, then to the platform's usual folders.
	Home string
	// Protect lists more files and folders that no tool or command may read or write.
	Protect []string
	// Redact lists more secrets to keep out of sessions and exports, beside the providers' keys.
	Redact []string
	// Sessions stores conversations, for [Agent.Resume].
	Sessions bool
	// Undo records what each request changes, for [Agent.Undo].
	Undo bool
	// Notes gives the model notes that last across conversations.
	Notes bool

	// Skills offers the built-in skills and those in SkillDirs, and in
	// .agents/skills and .claude/skills of the workspace and the home folder.
	Skills    bool
	SkillDirs []string
	MCP       MCP
}

// Sandbox chooses and widens the confinement of commands.
type Sandbox struct {
	// Backend is "auto" (the default), "bwrap", "landlock", "macos", "docker", "podman" or "none".
	Backend string
	// Writable and Readable are more paths for commands; Env names secret variables to let through.
	Writable, Readable, Env []string
	// Image is the container image for docker and podman.
	Image string
}

// openProject wires the workspace in dir by the agent's options.
func (a *Agent) openProject(dir string) (*project.Project, error) {
	o := a.opts
	userHome, _ := os.UserHomeDir() // without one, there is nothing in it to protect
	var skillDirs []string
	if o.Skills {
		skillDirs = append(absolute(o.SkillDirs...), absolute("~/.agents/skills", "~/.claude/skills")...)
	}
	return project.Open(dir, project.Options{
		Dirs: a.dirs, SystemPrompt: o.SystemPrompt, Tools: o.Tools, Without: o.Without, ReadOnly: o.ReadOnly,
		Approve: o.Approve, Yes: o.Yes, Allow: o.Allow, AllowNetwork: o.AllowNetwork,
		Sandbox: sandbox.Options{
			Backend: o.Sandbox.Backend, Image: o.Sandbox.Image, Env: o.Sandbox.Env,
			Writable: o.Sandbox.Writable, Readable: o.Sandbox.Readable,
			Home: userHome, Own: append(absolute(o.Protect...), absolute(o.MCP.File)...),
		},
		Undo: o.Undo, Notes: o.Notes, Skills: o.Skills, SkillDirs: skillDirs, MCP: o.MCP.forProject(),
		Hosted: func() bool { return a.conversation.loop.Info.Hosted },
		Keys:   a.providerKeys,
	})
}

// absolute makes the user's paths absolute, and leaves out empty ones.
func absolute(paths ...string) (all []string) {
	for _, path := range paths {
		if abs, err := filepath.Abs(home.Expand(path)); path != "" && err == nil {
			all = append(all, abs)
		}
	}
	return all
}

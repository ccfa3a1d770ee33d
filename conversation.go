package miniagentic

import (
	"path/filepath"
	"slices"

	"miniagentic/agent"
	"miniagentic/internal/session"
	"miniagentic/internal/steer"
	"miniagentic/llm"
	"miniagentic/tool"
)

// conversation is what Reset replaces.
type conversation struct {
	log   *session.Session
	guide *steer.Guide
	loop  *agent.Loop // its System is empty until the first request

	// stamp is that of the latest step that this agent knows of.
	stamp int64
}

// Reset starts a new conversation.
func (a *Agent) Reset() {
	dir := ""
	if a.opts.Sessions {
		dir = a.sessionsDir()
	}
	a.adopt(session.New(dir, a.Workspace(), a.Secrets()))
}

// Resume goes on with a stored conversation of this workspace: the one whose
// id starts with id, or the latest if id is empty.
func (a *Agent) Resume(id string) error {
	var err error
	if id == "" {
		if id, err = session.Latest(a.sessionsDir()); err != nil {
			return err
		}
	}
	if id == a.Session() {
		return nil
	}
	log, err := session.Open(a.sessionsDir(), id, a.Secrets())
	if err != nil {
		return err
	}
	a.adopt(log)
	if header := log.Header(); header.Provider == a.Provider() {
		a.connection.prefer(header.Model)
	}
	return nil
}

func (a *Agent) adopt(log *session.Session) {
	if a.conversation != nil {
		a.project.Notices.Report(a.conversation.log.Close())
	}
	guide := steer.New(a.project, a.opts.Attempts)
	a.conversation = &conversation{log: log, guide: guide, loop: &agent.Loop{Log: log, Guide: guide}}
	a.project.Files.Seen.Forget()
}

func (a *Agent) sessionsDir() string { return filepath.Join(a.project.StateDir, "sessions") }

// Session returns the conversation's id.
func (a *Agent) Session() string { return a.conversation.log.ID() }

// History returns the conversation as the model sees it. Do not modify it.
func (a *Agent) History() []llm.Message { return slices.Clip(a.conversation.log.Messages()) }

// Usage returns the tokens that the conversation has cost, and an estimate of
// how many of the window it takes now.
func (a *Agent) Usage() (total llm.Usage, inWindow int) {
	return a.conversation.log.Usage(), a.conversation.loop.Used()
}

// preamble returns the system prompt and tools that a conversation keeps from
// its first request on. A resumed one has its own, unless the tools on offer
// are no longer the same.
func (a *Agent) preamble(offered tool.Set) (system string, tools tool.Set) {
	stored, tools := a.conversation.log.Header(), slices.Clone(offered)
	sameName := func(t tool.Tool, spec llm.ToolSpec) bool { return t.Name == spec.Name }
	if stored.System == "" || !slices.EqualFunc(tools, stored.Tools, sameName) {
		return a.project.SystemPrompt(), tools
	}
	for i, spec := range stored.Tools {
		tools[i].Description, tools[i].Schema = spec.Description, spec.Schema
	}
	return stored.System, tools
}

func (a *Agent) recordHeader() {
	loop := a.conversation.loop
	header := session.Header{System: loop.System, Tools: loop.Tools.Specs(), Provider: a.Provider(), Model: loop.Info.Name}
	_ = a.conversation.log.SetHeader(header) // the loop reports a log that cannot be written
}

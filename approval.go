package miniagentic

import "miniagentic/internal/project"

// Approval is a question for the user. It has these fields:
//
//   - Kind says what it is about.
//   - Subject is the command line, the tool's name or the file's path, and
//     Detail the rest of what is being approved, such as a tool's arguments.
//   - CallID is the id of the call that led to the question, if one did.
//   - Sandbox names the backend that will confine a command, or is "none".
//   - Network is true when a command asks for the network.
//   - Check is true for the request's check, which the agent runs of its own
//     accord. A yes lasts for the request, and after a no it goes on unchecked.
//   - Unprotected names the paths that undo has no copy of, and that the command
//     or tool could change all the same.
type Approval = project.Approval

// ApprovalKind says what an [Approval] is about.
type ApprovalKind = project.ApprovalKind

// The kinds of [Approval].
const (
	RunCommand   = project.RunCommand
	CallTool     = project.CallTool
	SendSecret   = project.SendSecret   // a .env file or a private key, to a hosted model
	StartServers = project.StartServers // those of a workspace's .mcp.json
)

// Decision is the answer to an [Approval].
type Decision = project.Decision

// The decisions. Always also allows the same subject later in this workspace,
// but never with the network.
const (
	Deny            = project.Deny
	Once            = project.Once
	OnceWithNetwork = project.OnceWithNetwork
	Always          = project.Always
)

// ErrNobodyToAsk is the refusal of something that needs approval when nobody
// can give it. An Approve function may return it too.
var ErrNobodyToAsk = project.ErrNobodyToAsk

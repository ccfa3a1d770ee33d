package acp

import (
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
)

// liveTail is how many bytes of a running command's output are shown. Each
// update replaces the last, so it has to repeat them.
const liveTail = 4000

// view turns a request's events into the protocol's updates.
type view struct {
	out *outbox
	cwd string

	// Some editors are terminals, and print what they get.
	text, thinking termtext.Cleaner
	// spoke is true when the last thing shown was text, and gap when the next text starts a paragraph.
	spoke, gap bool
	// running holds a renderer of live output for each call without a result.
	running map[string]func(string) sdk.SessionUpdate

	download      sdk.ToolCallId
	downloadShown string
}

func newView(out *outbox, cwd string) *view {
	return &view{out: out, cwd: cwd, running: map[string]func(string) sdk.SessionUpdate{}}
}

func (v *view) event(event agent.Event) {
	v.endDownload(false)
	switch event := event.(type) {
	case agent.Text:
		v.say(v.text.Next(event.Text))
	case agent.Thinking:
		v.out.add("thinking", v.thinking.Next(event.Text), sdk.UpdateAgentThoughtText)
	case agent.Continued:
		v.endParagraph()
	case agent.ToolCall:
		v.start(event)
	case agent.ToolOutput:
		v.out.add("output "+event.ID, event.Text, v.running[event.ID])
	case agent.ToolResult:
		v.finish(event)
	case agent.Retry:
		v.aside("", console.DescribeRetry(event))
	case agent.Compaction:
		v.aside("", console.DescribeCompaction(event))
	case agent.Notice:
		v.aside("", event.Text)
	}
}

// end leaves nothing unsent, and no call running.
func (v *view) end() {
	v.endDownload(true)
	for id := range v.running {
		v.out.send(sdk.UpdateToolCall(sdk.ToolCallId(id), finished(true)))
	}
	clear(v.running)
	v.spoke = false
	v.out.flush()
}

func (v *view) say(text string) {
	if text == "" {
		return
	}
	if v.spoke && v.gap {
		text = "\n\n" + text
	}
	v.spoke, v.gap = true, false
	v.out.add("text", text, sdk.UpdateAgentMessageText)
}

func (v *view) endParagraph() {
	v.gap, v.text, v.thinking = true, termtext.Cleaner{}, termtext.Cleaner{}
}

// aside shows text that is not the model's.
func (v *view) aside(language, text string) {
	v.endParagraph()
	v.say(fenced(language, termtext.Clean(text)))
	v.endParagraph()
}

func (v *view) start(call agent.ToolCall) {
	id, kind := sdk.ToolCallId(call.ID), kindOf(call.Name)
	update := sdk.StartToolCall(id, title(console.DescribeCall(call.Name, call.Args)),
		sdk.WithStartKind(kind), sdk.WithStartStatus(sdk.ToolCallStatusInProgress), sdk.WithStartRawInput(call.Args))
	var target struct {
		Path string
		Line *int64 `json:"start_line"`
	}
	if kind != sdk.ToolKindOther && json.Unmarshal(call.Args, &target) == nil && target.Path != "" {
		update.ToolCall.Locations = []sdk.ToolCallLocation{{Path: v.absolute(target.Path), Line: target.Line}}
	}
	v.out.send(update)
	v.spoke = false

	tail := ""
	v.running[call.ID] = func(more string) sdk.SessionUpdate {
		tail += more[max(0, len(more)-liveTail):]
		tail = tail[max(0, len(tail)-liveTail):]
		return sdk.UpdateToolCall(id, sdk.WithUpdateContent([]sdk.ToolCallContent{verbatim(tail)}))
	}
}

func (v *view) finish(result agent.ToolResult) {
	if v.running[result.ID] == nil { // a call that was not valid
		v.start(agent.ToolCall{ID: result.ID, Name: result.Name, Args: []byte("{}")})
	}
	delete(v.running, result.ID)

	var content []sdk.ToolCallContent
	changes := []sdk.ToolCallUpdateOpt{finished(result.Failed)}
	if hunks := parseHunks(result.Diff); len(hunks) > 0 && len(result.Changed) == 1 {
		path := v.absolute(result.Changed[0])
		for _, h := range hunks {
			content = append(content, h.content(path))
		}
		changes = append(changes, sdk.WithUpdateLocations([]sdk.ToolCallLocation{{Path: path, Line: &hunks[0].line}}))
	}
	if len(content) == 0 {
		content = append(content, verbatim(console.ResultText(result)))
	}
	for _, image := range result.Images {
		content = append(content, sdk.ToolContent(imageBlock(image)))
	}
	v.out.send(sdk.UpdateToolCall(sdk.ToolCallId(result.ID), append(changes, sdk.WithUpdateContent(content))...))
}

// progress shows a first run's downloads as one call, whose title changes.
func (v *view) progress(line string) {
	if v.download == "" {
		v.download, v.spoke = newCallID(), false
		v.out.send(sdk.StartToolCall(v.download, title(line), sdk.WithStartKind(sdk.ToolKindFetch), sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
	} else if line != v.downloadShown {
		v.out.send(sdk.UpdateToolCall(v.download, sdk.WithUpdateTitle(title(line))))
	}
	v.downloadShown = line
}

func (v *view) endDownload(failed bool) {
	if v.download != "" {
		v.out.send(sdk.UpdateToolCall(v.download, finished(failed)))
		v.download = ""
	}
}

func (v *view) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.cwd, path)
}

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read", "ls", "tree":
		return sdk.ToolKindRead
	case "find", "grep":
		return sdk.ToolKindSearch
	case "edit", "write", "mkdir":
		return sdk.ToolKindEdit
	case "run":
		return sdk.ToolKindExecute
	}
	return sdk.ToolKindOther
}

func finished(failed bool) sdk.ToolCallUpdateOpt {
	if failed {
		return sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)
	}
	return sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)
}

func title(text string) string { return termtext.Visible(console.Brief(text, 100)) }

func verbatim(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(fenced("", termtext.Clean(text))))
}

// fenced keeps an editor from reading text as Markdown.
func fenced(language, text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

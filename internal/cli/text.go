package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/undo"
)

// textView shows answers on standard output and progress on standard error.
type textView struct {
	stdout, stderr *termtext.Writer
	// live streams text as it comes. Otherwise standard output is being
	// captured, and gets the final answer alone.
	live bool
	held strings.Builder
	// verbatim, if set, takes the output of a command that is being saved to a
	// file, such as a diff, in which every byte counts.
	verbatim io.Writer
}

func newTextView(stdout, stderr io.Writer, live bool) *textView {
	return &textView{stdout: termtext.NewWriter(stdout), stderr: termtext.NewWriter(stderr), live: live}
}

func (v *textView) event(event agent.Event) {
	switch event := event.(type) {
	case agent.Text:
		if v.live {
			v.stderr.EndLine()
			fmt.Fprint(v.stdout, event.Text)
		} else {
			v.held.WriteString(event.Text)
		}
	case agent.Continued:
		v.endLines()
		if text := strings.TrimSpace(v.held.String()); text != "" {
			v.status(text)
		}
		v.held.Reset()
	case agent.ToolCall:
		v.status("> " + console.DescribeCall(event.Name, event.Args))
	case agent.ToolOutput:
		fmt.Fprint(v.stderr, event.Text)
	case agent.ToolResult:
		if event.Failed {
			v.status("  " + console.DescribeFailure(event))
		}
	case agent.Retry:
		v.held.Reset()
		v.status(console.DescribeRetry(event))
	case agent.Compaction:
		v.status(console.DescribeCompaction(event))
	case agent.Notice:
		v.status(event.Text)
	}
}

func (v *textView) output() io.Writer { return cmp.Or[io.Writer](v.verbatim, v.stdout) }

func (v *textView) end(out outcome, _ string) {
	v.held.Reset()
	if !v.live {
		fmt.Fprint(v.stdout, out.Text)
	}
	v.endLines()
	if len(out.Changed) > 0 {
		v.status("Changed " + termtext.Paths(out.Changed) + ". " + cmp.Or(undo.DescribeLasting(out.Lasting), "Undo takes that back."))
	}
	switch {
	case out.Stop == agent.StopCancelled:
		v.status("Cancelled.")
	case out.err != nil:
		v.status("Error: " + out.err.Error())
	case out.code != 0:
		v.status(fmt.Sprint("exit ", out.code))
	case out.Stop != agent.StopAnswer:
		v.status(console.DescribeStop(out.Stop))
	}
}

func (v *textView) status(text string) {
	v.endLines()
	fmt.Fprintln(v.stderr, text)
}

func (v *textView) endLines() {
	v.stdout.EndLine()
	v.stderr.EndLine()
}

package console

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"miniagentic/agent"
	"miniagentic/llm"
)

const timeLayout = "2006-01-02 15:04"

func (c *Console) reset(out call) error {
	c.Agent.Reset()
	fmt.Fprintln(out, "New conversation.")
	return nil
}

func (c *Console) history(out call) error {
	var rows [][]any
	for _, message := range c.Agent.History() {
		if text := message.Text(); text != "" {
			rows = append(rows, []any{message.Role, Brief(c.Mask(text), 100)})
		} else if message.Role == llm.User {
			rows = append(rows, []any{"harness", Brief(c.Mask(message.Content()), 100)})
		}
		for _, call := range message.Calls() {
			rows = append(rows, []any{"call", DescribeCall(call.Name, []byte(c.Mask(call.Args)))})
		}
	}
	return writeList(out, rows, "The conversation is empty.")
}

func (c *Console) log(out call) error { return c.Agent.WriteLog(out, out.arg) }

func (c *Console) stats(out call) error {
	requests, replies, calls := 0, 0, 0
	for _, message := range c.Agent.History() {
		if message.IsRequest() {
			requests++
		} else if message.Role == llm.Assistant {
			replies, calls = replies+1, calls+len(message.Calls())
		}
	}
	total, inWindow := c.Agent.Usage()
	return writeTable(out, [][]any{
		{"Session", c.Agent.Session()},
		{"Conversation", fmt.Sprintf("%s, %s, %s", Count(requests, "request"), Count(replies, "round"), Count(calls, "tool call"))},
		{"Context", fmt.Sprintf("about %d tokens", inWindow)},
		{"Tokens", fmt.Sprintf("%d in (%d from the cache), %d out", total.Input, total.CacheRead, total.Output)},
	})
}

func (c *Console) export(out call) error {
	path := absolute(c.Agent.Workspace(), cmp.Or(unquote(out.arg), "conversation-"+c.Agent.Session()+".md"))
	write := c.Agent.WriteMarkdown
	if strings.EqualFold(filepath.Ext(path), ".json") {
		write = c.Agent.WriteJSON
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; give another name", err)
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Fprintln(out, "Saved", path)
	return nil
}

func (c *Console) compact(out call) error {
	outcome := "There is nothing to compact."
	if len(c.Agent.History()) > 0 {
		for event, err := range c.Agent.Compact(out) {
			if err != nil {
				return err
			}
			if compaction, ok := event.(agent.Compaction); ok {
				outcome = DescribeCompaction(compaction)
			}
		}
	}
	fmt.Fprintln(out, outcome)
	return nil
}

func (c *Console) resume(out call) error {
	if out.arg != "" {
		if err := c.Agent.Resume(out.arg); err != nil {
			return err
		}
		fmt.Fprintf(out, "Resumed %s, with %s.\n", c.Agent.Session(), Count(len(c.Agent.History()), "message"))
		return nil
	}
	sessions, err := c.Agent.Sessions()
	if err != nil {
		return err
	}
	var rows [][]any
	for _, session := range sessions {
		rows = append(rows, []any{session.ID, session.Time.Local().Format(timeLayout), Brief(session.Request, 70)})
	}
	return writeList(out, rows, "No sessions in this workspace.")
}

func (c *Console) notes(out call) error {
	if out.arg != "" {
		number, err := numberAfter("delete", out.arg)
		if err != nil {
			return err
		}
		if err := c.Agent.DeleteNote(number); err != nil {
			return err
		}
	}
	notes, err := c.Agent.Notes() // one damaged file does not hide the other's notes
	var rows [][]any
	for i, note := range notes {
		when := "undated"
		if !note.Time.IsZero() {
			when = note.Time.Local().Format(timeLayout)
		}
		rows = append(rows, []any{i + 1, when, Brief(note.Category, 20), Brief(note.Content, 200)})
	}
	if len(rows) == 0 && err != nil {
		return err
	}
	return errors.Join(writeList(out, rows, "No notes."), err)
}

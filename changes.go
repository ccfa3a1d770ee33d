package miniagentic

import (
	"context"

	"miniagentic/internal/undo"
	"miniagentic/tool"
)

// changes tells the undo store what the current step's tools are about to do.
// Without a store, or outside a step, it does nothing.
type changes struct {
	store   *undo.Store
	step    *undo.Step
	notices *notices
}

func (c *changes) begin(label, note string) {
	if c.store != nil {
		c.step = c.store.Begin(label, note)
	}
}

func (c *changes) end() (changed []string) {
	if c.step == nil {
		return nil
	}
	changed, err := c.step.End()
	c.step = nil
	c.notices.report(err)
	return changed
}

func (c *changes) beforeWrite(path string) error {
	if c.step == nil {
		return nil
	}
	return c.step.BeforeWrite(path)
}

func (c *changes) afterWrite(path string) {
	if c.step != nil {
		c.step.AfterWrite(path)
	}
}

// around saves the workspace, says what it leaves out, and calls run,
// unless saving failed.
func (c *changes) around(ctx context.Context, run func()) error {
	if c.step == nil {
		run()
		return nil
	}
	uncovered, err := c.step.BeforeCommand(ctx)
	if err != nil {
		return err
	}
	for _, sentence := range uncovered {
		tool.ScopeOf(ctx).Notify(sentence)
	}
	run()
	c.notices.report(c.step.AfterCommand())
	return nil
}

func (c *changes) close() error {
	if c.store == nil {
		return nil
	}
	return c.store.Close()
}

package project

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"miniagentic/internal/sandbox"
	"miniagentic/internal/termtext"
	"miniagentic/internal/undo"
	"miniagentic/tool"
)

// briefJob is as long as a command may take. A job that ends by itself so soon
// after a request is taken for one; any other is a server, beside which the user works.
const briefJob = 10 * time.Minute

// betweenSteps records what background jobs do from one step to the next.
type betweenSteps struct {
	mu     sync.Mutex // a job ends on a goroutine of its own
	sequel *undo.Step // nil during a step, and while no job runs
	since  time.Time
}

func (p *Project) jobsRunning() bool {
	return slices.ContainsFunc(p.Shell.Jobs(), func(job sandbox.Job) bool { return job.Running })
}

// endOrHandOver ends the step, and goes on recording if a job still runs.
func (p *Project) endOrHandOver() (undo.Outcome, error) {
	p.between.mu.Lock()
	defer p.between.mu.Unlock()
	if !p.jobsRunning() {
		return p.step.End()
	}
	p.between.sequel, p.between.since = p.step.Sequel(), time.Now()
	return p.step.HandOver(p.between.sequel)
}

// takeOverJobs has a new step follow the jobs. It starts before the sequel
// ends, so that no moment goes unrecorded.
func (p *Project) takeOverJobs() {
	p.between.mu.Lock()
	defer p.between.mu.Unlock()
	p.followJobs(p.step)
	p.endSequel()
}

// WithJobsRecorded calls use once the store knows what jobs have done so far.
// What use itself changes is not taken for their doing.
func (p *Project) WithJobsRecorded(use func()) {
	p.between.mu.Lock()
	defer p.between.mu.Unlock()
	ended := p.between.sequel
	p.endSequel()
	use()
	if ended != nil && p.jobsRunning() {
		p.between.sequel = ended.Sequel()
		p.followJobs(p.between.sequel)
	}
}

func (p *Project) jobEnded(byItself bool) {
	p.between.mu.Lock()
	defer p.between.mu.Unlock()
	if p.between.sequel == nil || p.jobsRunning() {
		return
	}
	if byItself && time.Since(p.between.since) < briefJob {
		p.between.sequel.BlameJob()
	}
	p.endSequel()
}

func (p *Project) followJobs(step *undo.Step) {
	if p.jobsRunning() {
		p.Notices.Report(p.save(tool.WithScope(context.Background(), tool.Scope{Notify: p.Notices.Add}), step, true))
		step.FollowJobs()
	}
}

func (p *Project) endSequel() {
	if p.between.sequel == nil {
		return
	}
	outcome, err := p.between.sequel.End()
	p.between.sequel = nil
	if p.Notices.Report(err); len(outcome.Changed) > 0 {
		p.Notices.Add(fmt.Sprintf("While a background command ran, %s changed. For undo, that is part of the request before.", termtext.Paths(outcome.Changed)))
	}
}

package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"miniagentic/internal/crash"
)

// maxLog is the size at which a job's log drops its older half.
const maxLog = 1 << 20

// Job is a command that was started in the background.
type Job struct {
	// ID counts from 1.
	ID   int
	Line string
	// Log is the path of a file that holds the newest output.
	Log     string
	Running bool
	// Code is the exit status of a job that no longer runs.
	Code int
}

type job struct {
	Job
	stop context.CancelFunc
	done chan struct{}
}

// LogDir returns the folder of the jobs' logs, which need not exist yet.
func (s *Session) LogDir() string { return logDir(s.dir) }

func logDir(sessionDir string) string { return filepath.Join(sessionDir, "logs") }

// Start runs a command in the background, until it ends, times out or is
// stopped, or the session closes. ctx covers only the start, and the output
// goes to the job's log instead of command.Output.
func (s *Session) Start(ctx context.Context, command Command) (Job, error) {
	p, err := s.start(ctx, command, true)
	if err != nil {
		return Job{}, err
	}
	s.jobsMu.Lock()
	defer s.jobsMu.Unlock()
	id := len(s.jobs) + 1
	path := filepath.Join(s.LogDir(), fmt.Sprintf("job%d.log", id))
	life, stop := context.WithCancel(context.Background())
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		defer s.running.Done()
		stop()
		_, _ = s.finish(life, p, Command{})
		return Job{}, fmt.Errorf("cannot keep the job's log: %w", err)
	}
	j := &job{Job{ID: id, Line: command.Line, Log: path, Running: true}, stop, make(chan struct{})}
	s.jobs = append(s.jobs, j)
	command.Output = &boundedLog{file: file}
	crash.Go(func() {
		defer s.running.Done()
		defer stop()
		exit, stopped := s.finish(life, p, command) // the only errors are being stopped or closed
		if exit.Note != "" {
			fmt.Fprintf(command.Output, "\n[%s]\n", exit.Note)
		}
		_ = file.Close()
		s.jobsMu.Lock()
		j.Running, j.Code = false, exit.Code
		s.jobsMu.Unlock()
		if s.options.JobEnded != nil {
			s.options.JobEnded(stopped == nil)
		}
		close(j.done)
	})
	return j.Job, nil
}

// Jobs returns every job of the session, oldest first.
func (s *Session) Jobs() []Job {
	s.jobsMu.Lock()
	defer s.jobsMu.Unlock()
	jobs := make([]Job, len(s.jobs))
	for i, j := range s.jobs {
		jobs[i] = j.Job
	}
	return jobs
}

// Stop ends a job with all its processes, unless it has ended already.
func (s *Session) Stop(id int) error {
	s.jobsMu.Lock()
	jobs := s.jobs
	s.jobsMu.Unlock()
	if id < 1 || id > len(jobs) {
		return fmt.Errorf("there is no job %d: %d have been started", id, len(jobs))
	}
	jobs[id-1].stop()
	<-jobs[id-1].done
	return nil
}

// boundedLog is a file that keeps the newest of what is written to it.
type boundedLog struct {
	file *os.File
	size int64
}

func (l *boundedLog) Write(data []byte) (int, error) {
	if l.size >= maxLog {
		newest := io.NewSectionReader(l.file, l.size-maxLog/2, maxLog/2)
		start := io.NewOffsetWriter(l.file, 0)
		notice, _ := io.WriteString(start, "[earlier output dropped]\n") // the copy fails likewise
		kept, err := io.Copy(start, newest)
		if err != nil {
			return 0, err
		}
		l.size = int64(notice) + kept
		if err := l.file.Truncate(l.size); err != nil {
			return 0, err
		}
	}
	n, err := l.file.WriteAt(data, l.size)
	l.size += int64(n)
	return n, err
}

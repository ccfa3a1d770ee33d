package acp

import (
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// pace is the least time between two updates of a stream: about one frame.
const pace = 16 * time.Millisecond

// outbox sends a session's updates in order. It joins fragments that come
// faster than an editor can draw them.
type outbox struct {
	write func(sdk.SessionUpdate)

	mu      sync.Mutex
	stream  string
	held    strings.Builder
	render  func(text string) sdk.SessionUpdate
	resting bool
}

func (o *outbox) send(update sdk.SessionUpdate) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.release()
	o.write(update)
}

// add sends a fragment of the named stream: at once, or with those that follow within the pace.
func (o *outbox) add(stream, fragment string, render func(text string) sdk.SessionUpdate) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if stream != o.stream {
		o.release()
	}
	o.stream, o.render = stream, render
	o.held.WriteString(fragment)
	if !o.resting {
		o.beat()
	}
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.release()
}

// beat sends what is held, and then rests.
func (o *outbox) beat() {
	if o.resting = o.held.Len() > 0; !o.resting {
		return
	}
	o.release()
	time.AfterFunc(pace, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.beat()
	})
}

func (o *outbox) release() {
	if o.held.Len() > 0 {
		o.write(o.render(o.held.String()))
		o.held.Reset()
	}
}

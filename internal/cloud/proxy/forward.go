package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"miniagentic/internal/cloud/registry"
)

// clientPatience is how long a client may leave a reply unread before it counts as gone.
const clientPatience = time.Minute

var errStalled = errors.New("the upstream fell silent")

// forward sends the request on and relays the reply. No header of the client's
// goes up, none of the upstream's but Retry-After comes down, and no redirect is followed.
func (c *call) forward(ctx context.Context, cancel context.CancelCauseFunc, body []byte) error {
	watchdog := time.AfterFunc(c.opts.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := c.send(ctx, body) //nolint:bodyclose // it is closed below
	if err != nil {
		return c.broken(cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	c.status = response.StatusCode
	streamed := c.status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	source := readerFunc(func(buffer []byte) (int, error) {
		if streamed {
			c.flush()
		}
		watchdog.Reset(c.opts.Stall)
		return response.Body.Read(buffer)
	})
	if !streamed {
		return c.relayWhole(source, response.Header.Get("Retry-After"))
	}
	c.relayStream(source)
	// Reading to the end frees the connection for the next call.
	watchdog.Reset(time.Second)
	_, _ = io.CopyN(io.Discard, response.Body, 1024)
	return nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func (c *call) send(ctx context.Context, body []byte) (*http.Response, error) {
	// Buffers lets go of the body once it is sent, so a long stream does not keep it.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.upstream.URL, "/")+"/"+c.protocol.path, &net.Buffers{body})
	if err != nil {
		return nil, err
	}
	req.ContentLength = int64(len(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "mini-agentic-cloud")
	name, scheme := "Authorization", "Bearer "
	if c.protocol.name == registry.Anthropic {
		name, scheme = "X-Api-Key", ""
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if key := c.keys[c.upstream.Name]; key != "" {
		req.Header.Set(name, scheme+key)
	}
	return c.transport.RoundTrip(req)
}

// broken logs why an upstream gave no reply. The client learns neither that nor its address.
func (c *call) broken(cause error) *refusal {
	c.settle()
	c.opts.Log.Warn("an upstream failed", "upstream", c.upstream.Name, "error", c.hideKey(cause.Error()))
	return refuse(http.StatusBadGateway, "the server of %s gave no whole reply, and nothing was charged: try again", c.Model.Name)
}

func (c *call) relayWhole(source io.Reader, retryAfter string) error {
	data, err := io.ReadAll(io.LimitReader(source, maxBody))
	switch ok := c.status == http.StatusOK; {
	case err != nil:
		return c.broken(err)
	case c.status == http.StatusUnauthorized, c.status == http.StatusPaymentRequired, c.status == http.StatusForbidden:
		// These are about the operator's account, and often quote a part of its key.
		c.w.Header().Set("X-Should-Retry", "false")
		return refuse(http.StatusBadGateway, "the server of %s refused this service's own key, and nothing was charged: tell the operator", c.Model.Name)
	case !ok && c.status < http.StatusBadRequest, !json.Valid(data):
		return c.broken(errors.New("it did not answer in JSON: check its url"))
	case ok:
		c.note(c.protocol, string(data))
		c.complete, c.likelyOutput = true, int64(len(data))/bytesPerToken
	default:
		c.failed = true
	}
	c.settle()
	if _, err := strconv.ParseFloat(retryAfter, 64); err == nil {
		c.w.Header().Set("Retry-After", retryAfter)
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(c.status)
	c.write(c.hideKey(string(data)))
	return nil
}

func (c *call) relayStream(source io.Reader) {
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no")
	defer c.flush()
	cause := io.ErrUnexpectedEOF
	for event, err := range sse.Read(source, &sse.ReadConfig{MaxEventSize: maxBody}) {
		if err != nil {
			cause = err
			break
		}
		c.likelyOutput++
		// A client that has seen the last event finds its debit made.
		if c.note(c.protocol, event.Data); c.ended {
			c.flush()
			c.settle()
		}
		// A client that did not ask for usage may not expect an event with no choices.
		if !c.addUsage || c.ended || gjson.Get(event.Data, "choices.0").Exists() {
			c.writeEvent(event.Type, event.Data)
		}
		if c.ended {
			return
		}
	}
	if !c.complete {
		refusal := c.broken(cause)
		event, name := refusal.body(c.protocol.name == registry.Anthropic), ""
		if c.protocol.name != registry.OpenAI {
			name, event["type"], event["message"] = "error", "error", refusal.message
		}
		data, _ := json.Marshal(event) // it holds only text
		c.writeEvent(name, string(data))
	}
	c.settle()
}

func (c *call) writeEvent(name, data string) {
	if name != "" {
		name = "event: " + c.hideKey(name) + "\n"
	}
	c.write(name + "data: " + strings.ReplaceAll(c.hideKey(data), "\n", "\ndata: ") + "\n\n")
}

func (c *call) write(text string) {
	c.unflushed = true
	c.toClient(func(*http.ResponseController) { _, _ = io.WriteString(c.w, text) })
}

func (c *call) flush() {
	if c.unflushed {
		c.unflushed = false
		c.toClient(func(control *http.ResponseController) { _ = control.Flush() })
	}
}

// toClient ignores errors: a reply is read to its end whether or not the client stays.
func (c *call) toClient(send func(*http.ResponseController)) {
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(clientPatience))
	send(control)
	_ = control.SetWriteDeadline(time.Time{}) // HTTP/2 would enforce it while the model thinks
}

// hideKey takes the upstream's key out of what it says, however JSON spells it.
func (c *call) hideKey(text string) string {
	key := c.keys[c.upstream.Name]
	if key == "" {
		return text
	}
	var value any
	if (strings.Contains(text, `\u00`) || strings.Contains(text, `\/`)) && json.Unmarshal([]byte(text), &value) == nil {
		var plain strings.Builder
		encoder := json.NewEncoder(&plain)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(value) == nil && strings.Contains(plain.String(), key) {
			text = strings.TrimSpace(plain.String())
		}
	}
	return strings.ReplaceAll(text, key, "[key]")
}

package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/tmaxmax/go-sse"

	"miniagentic/llm"
)

// maxStream is ten times what the longest replies take, with their framing.
const maxStream = 256 << 20

// Decoder builds a reply from the events of one protocol.
type Decoder interface {
	// Event takes one event's data, and reports whether it was the last.
	Event(data []byte) (last bool, err error)
	// Reply returns what has arrived, and whether the server said that it is all.
	Reply() (reply llm.Reply, complete bool)
}

// Declined is the error for a reply that the provider's own filter stopped.
func (s *Server) Declined() error {
	return &llm.Error{Kind: llm.Declined, Message: s.Host() + " declined to give this reply", Hint: "reword the request, or choose another model"}
}

// stream also reports whether the server began to reply.
func (s *Server) stream(ctx context.Context, exchange Exchange) (reply llm.Reply, started bool, err error) {
	err = s.do(ctx, exchange.Path, exchange.Body, func(response *http.Response) error {
		err := s.readEvents(response, exchange.Decoder)
		var complete bool
		reply, complete = exchange.Decoder.Reply()
		if _, reported := errors.AsType[*llm.Error](err); reported || !complete {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		// A connection that breaks after the reply has lost, at most, its usage.
		return ctx.Err()
	})
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		failure.Usage = reply.Usage
	}
	return reply, len(reply.Message.Parts) > 0, err
}

func (s *Server) readEvents(response *http.Response, decoder Decoder) error {
	stream := bufio.NewReader(io.LimitReader(response.Body, maxStream))
	if _, err := stream.Peek(1); err != nil {
		return err
	}
	// Proxies send pages, and some servers errors, under status 200 and any content type.
	start, _ := stream.Peek(stream.Buffered())
	if start = bytes.TrimLeft(start, "\ufeff \t\r\n"); len(start) > 0 && (start[0] == '<' || start[0] == '{') {
		document, _ := io.ReadAll(io.LimitReader(stream, maxJSON))
		return s.failure(response.StatusCode, response.Header, document)
	}
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxJSON}) {
		if err != nil {
			return err
		}
		data := []byte(event.Data)
		if event.Type == "error" || holdsError(data) {
			return s.failure(0, nil, data)
		}
		if len(data) == 0 {
			continue
		}
		if last, err := decoder.Event(data); last || err != nil {
			return err
		}
	}
	return nil
}

// Emit passes on a fragment, unless it is empty.
func Emit(emit func(llm.Delta), kind llm.DeltaKind, text string) {
	if text != "" {
		emit(llm.Delta{Kind: kind, Text: text})
	}
}

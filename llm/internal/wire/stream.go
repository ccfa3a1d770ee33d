package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/tmaxmax/go-sse"

	"miniagentic/llm"
)

// Decoder builds a reply from the events of one protocol.
type Decoder interface {
	// Event takes one event's data, and reports whether it was the last.
	Event(data []byte) (last bool, err error)
	// Reply returns what has arrived, and whether the server said that it is all.
	Reply() (reply llm.Reply, complete bool)
}

// Stream posts body to path and reads the reply from server-sent events.
func (s *Server) Stream(ctx context.Context, path string, body []byte, decoder Decoder) (llm.Reply, error) {
	err := s.Do(ctx, path, body, func(response *http.Response) error {
		if err := s.readEvents(response, decoder); err != nil {
			return err
		}
		if _, complete := decoder.Reply(); !complete {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	reply, _ := decoder.Reply()
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		failure.Usage = reply.Usage
	}
	if err != nil {
		return llm.Reply{}, err
	}
	return reply, nil
}

func (s *Server) readEvents(response *http.Response, decoder Decoder) error {
	stream := bufio.NewReader(response.Body)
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

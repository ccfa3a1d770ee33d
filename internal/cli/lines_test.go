package cli

import (
	"bufio"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestLinesThatArriveTogetherAreOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keyboard := io.Pipe()
		go func() {
			defer keyboard.Close()
			_, _ = io.WriteString(keyboard, "why does this fail:\ntouch made\n")
			time.Sleep(time.Second)
			_, _ = io.WriteString(keyboard, "thanks\n")
		}()
		lines := lineReader{scanner: bufio.NewScanner(in)}
		for _, want := range []string{"why does this fail:\ntouch made", "thanks"} {
			if got, err := lines.typed(t.Context()); got != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

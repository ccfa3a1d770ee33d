// Package browsertest drives Chromium as a user would.
package browsertest

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"miniagentic/internal/testenv"
)

// Browser is one tab. Its methods end the test if they fail.
type Browser struct {
	context.Context
	t testing.TB
}

// Start opens a browser with a new profile until the test ends.
func Start(t testing.TB) *Browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it does not start as root otherwise
	)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return &Browser{ctx, t}
}

// Get runs an action and returns its result.
func Get[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.Context, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// Open loads an address.
func (b *Browser) Open(url string) {
	b.t.Helper()
	Get(b, chromedp.Navigate(url))
}

// Type presses keys, which go to whatever has the focus.
func (b *Browser) Type(keys string) {
	b.t.Helper()
	Get(b, chromedp.KeyEvent(keys))
}

// Enter moves the focus to an element, presses Enter, and waits for the next page.
func (b *Browser) Enter(selector string) {
	b.t.Helper()
	b.Focus(selector)
	if _, err := chromedp.RunResponse(b.Context, chromedp.KeyEvent(kb.Enter)); err != nil {
		b.t.Fatal(err)
	}
}

// Focus presses Tab until it reaches an element.
func (b *Browser) Focus(selector string) {
	b.t.Helper()
	for range 60 {
		if Get(b, chromedp.Evaluate[bool]("document.activeElement.matches(`"+selector+"`)")) {
			return
		}
		b.Type(kb.Tab)
	}
	b.t.Fatalf("the keyboard does not reach %s on:\n%s", selector, b.Text("body"))
}

// Text returns the text of the elements that match, a line for each.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return Get(b, chromedp.Evaluate[string]("[...document.querySelectorAll(`"+selector+"`)].map(e => e.innerText).join('\\n')"))
}

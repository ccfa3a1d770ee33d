package acp

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"pgregory.net/rapid"

	"miniagentic/internal/edit"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
)

// png is the header of a picture of one pixel.
const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d\x49\x48\x44\x52\x00\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00\x00\x00\x3a\x7e\x9b\x55"

func embedded(uri, text string) sdk.ContentBlock {
	return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: uri, Text: text}})
}

func TestReadPrompt(t *testing.T) {
	type blocks = []sdk.ContentBlock
	link := func(uri string) sdk.ContentBlock { return sdk.ResourceLinkBlock("name", uri) }
	blob := func(kind string) sdk.ContentBlock {
		data := imageBlock(llm.Image{Data: []byte(png)}).Image.Data
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: &sdk.BlobResourceContents{Uri: "file:///w/b", Blob: data, MimeType: &kind}})
	}
	tests := []struct {
		given   blocks
		want    string
		refused bool
	}{
		{given: blocks{sdk.TextBlock("Fix "), link("file:///w/my%20caf%C3%A9.go"), sdk.TextBlock("now")}, want: "Fix my café.go now"},
		{given: blocks{link("file:///work/a"), link("https://example.com/a%20b")}, want: "/work/a https://example.com/a%20b"},
		{given: blocks{embedded("file:///w/a.md#L1:2", "```\n"), sdk.TextBlock(" Why?")}, want: "a.md#L1:2 Why?\n\na.md#L1:2:\n````\n```\n````"},
		{given: blocks{embedded("file:///w/.env#L1:1", "KEY=hush")}, want: ".env#L1:1"},
		{given: blocks{embedded("file:///w/deploy", "-----BEGIN PRIVATE KEY-----\n")}, want: "deploy"},
		{given: blocks{blob("image/png"), blob("application/pdf")}, want: "b [image] b"},
		{given: blocks{sdk.TextBlock(" \n")}, want: "empty", refused: true},
		{given: blocks{sdk.AudioBlock("", "audio/wav")}, want: "remove the other attachment", refused: true},
		{given: blocks{imageBlock(llm.Image{MediaType: "image/png", Data: []byte("<svg/>")})}, want: "not PNG", refused: true},
		{given: blocks{imageBlock(llm.Image{Data: []byte(png + strings.Repeat(" ", llm.MaxImageSize))})}, want: "smaller copy", refused: true},
	}
	for _, test := range tests {
		got, err := readPrompt(test.given, filepath.FromSlash("/w"))
		if test.refused {
			contains(t, err, test.want)
		} else if got.text != test.want {
			t.Errorf("got %q, %v; want %q", got.text, err, test.want)
		}
	}
}

func TestHunksRebuildTheChange(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "é\r\n", "\n", "@@ -1 +1 @@\n", "-- a\n", "++ b\n", "\\ No newline at end of file\n", "end"})
	testenv.Property(t, func(t *rapid.T) {
		var before, after string
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			before += strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, "before"), "")
			after += strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, "after"), "")
			same := strings.Repeat("same\n", rapid.IntRange(0, 9).Draw(t, "between"))
			before, after = before+same, after+same
		}
		text := before
		for _, h := range parseHunks(edit.Compare(before, after).Unified("f")) {
			head := strings.Join(strings.SplitAfter(text, "\n")[:h.line-1], "")
			rest, found := strings.CutPrefix(text[len(head):], strings.Join(h.before, ""))
			if !found {
				t.Fatalf("%q is not at line %d of %q", h.before, h.line, text)
			}
			text = head + strings.Join(h.after, "") + rest
		}
		if text != after {
			t.Fatalf("got %q, want %q", text, after)
		}
	})
}

func TestOutboxJoinsFastFragments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent []string
		began := time.Now()
		out := outbox{write: func(u sdk.SessionUpdate) { sent = append(sent, fmt.Sprint(time.Since(began), " ", describe(u))) }}
		out.add("thinking", "a", sdk.UpdateAgentThoughtText)
		out.add("thinking", "b", sdk.UpdateAgentThoughtText)
		out.add("text", "c", sdk.UpdateAgentMessageText)
		out.add("text", "d", sdk.UpdateAgentMessageText)
		time.Sleep(time.Second)
		out.add("text", "e", sdk.UpdateAgentMessageText)
		out.add("text", "f", sdk.UpdateAgentMessageText)
		out.send(sdk.UpdateUserMessageText("g"))
		contains(t, strings.Join(sent, ", "), "0s thought: a, 0s thought: b, 16ms agent: cd, 1s agent: e, 1s agent: f, 1s user: g")
	})
}

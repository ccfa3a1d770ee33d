package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
	"miniagentic/tool"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a", "a.b", "a_b", "b", "世", "界", strings.Repeat("x", 128)}))
	testenv.Property(t, func(t *rapid.T) {
		used, seen := names{"a_b": true}, []string{"a_b"}
		for range 20 {
			name := used.claim(part.Draw(t, "server"), part.Draw(t, "tool"))
			if !valid.MatchString(name) || slices.Contains(seen, name) {
				t.Fatalf("got %q after %q", name, seen)
			}
			seen = append(seen, name)
		}
	})
}

func TestToolsKeepClearOfTakenNames(t *testing.T) {
	h, _ := connect(t, fake("plain"))
	tools := h.Tools(1<<20, []string{"fake_echo"}, unwrapped)
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return strings.HasPrefix(t.Name, "fake_echo") })
	if tools[i].Name == "fake_echo" || tools[i].Effect != tool.Executes {
		t.Errorf("got %+v", tools[i])
	}
	contains(t, use(t, tools, tools[i].Name, `{"a":1}`), `{"a":1}`)
}

func TestSchemasThatProvidersRefuseAreLookedUp(t *testing.T) {
	h := &Hub{peers: []*peer{{Name: "s", tools: []*sdk.Tool{
		{Name: "bare"},
		{Name: "choice", InputSchema: object{"anyOf": []any{}}},
		{Name: "noisy", InputSchema: object{"$schema": "x", "properties": object{}, "required": nil}},
	}}}}
	tools := h.Tools(1<<20, nil, unwrapped)
	contains(t, tools.Names(), "[s_bare s_noisy mcp_find mcp_call]")
	contains(t, string(tools[0].Schema), `{"additionalProperties":true,"properties":{},"type":"object"}`)
	contains(t, string(tools[1].Schema), `{"properties":{},"type":"object"}`)
	contains(t, tools[2].Description, "s_choice")
}

func TestLookup(t *testing.T) {
	h, all := connect(t, fake("many"))
	if len(all) != 500 || !slices.IsSorted(all.Names()) {
		t.Fatalf("got %v", all.Names())
	}
	var approved []string
	pair := h.Tools(4000, nil, func(inner tool.Tool) tool.Tool {
		outer := inner
		outer.Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
			if inner.Name == "fake_report001" {
				return tool.Result{}, tool.ErrDeclined
			}
			approved = append(approved, inner.Name+string(args))
			return inner.Run(ctx, args)
		}
		return outer
	})
	if size := len(pair[0].Description) + len(pair[0].Schema) + len(pair[1].Description) + len(pair[1].Schema); len(pair) != 2 || size > pairSize {
		t.Errorf("%v take %d bytes", pair.Names(), size)
	}
	contains(t, h.Tools(10_000, nil, unwrapped)[0].Description, "fake_report000", "fake_report499")

	for query, want := range map[string]string{
		"Reports about topic123": ".\n\nfake_report123: Makes", "fake_report007": `"required":["days"]`,
		"report": "by name: fake_report00", "weather": "one of these names: fake_report000",
	} {
		result, err := try(tool.WithScope(t.Context(), tool.Scope{Limit: 1000}), t, pair, "mcp_find", encode(object{"query": query}))
		if contains(t, result.Text, want); err != nil || len(result.Text) > 1000 {
			t.Errorf("%s: %d bytes, %v", query, len(result.Text), err)
		}
	}

	for _, args := range []string{`"arguments":{"days":"3","reason":"x"}`, `"days":3`, `"arguments":{"Days":3,"title":null}`} {
		if got := use(t, pair, "mcp_call", `{"tool":"fake_report123",`+args+"}"); got != `{"days":3}` {
			t.Errorf("%s arrived as %s", args, got)
		}
	}
	for args, want := range map[string]string{
		`{"tool":"fake_report123"}`:                             `you left out "days"`,
		`{"tool":"fake_report123","arguments":{"days":"many"}}`: `{"tool": "fake_report123", "arguments"`,
		`{"tool":"fake_report123","arguments":[3]}`:             "must be an object",
		`{"tool":"report123"}`:                                  "the nearest are fake_report123",
		`{"tool":"weather"}`:                                    "look one up with mcp_find",
		`{}`:                                                    `give "tool"`,
	} {
		_, err := try(t.Context(), t, pair, "mcp_call", args)
		contains(t, err, want)
	}
	if _, err := try(t.Context(), t, pair, "mcp_call", `{"tool":"fake_report001","days":1}`); !errors.Is(err, tool.ErrDeclined) {
		t.Errorf("a refusal became %v", err)
	}
	if !slices.Equal(approved, slices.Repeat([]string{`fake_report123{"days":3}`}, 3)) {
		t.Errorf("approved %q", approved)
	}
}

func TestRender(t *testing.T) {
	picture := func(width int) string {
		var data bytes.Buffer
		check(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))))
		return encode(object{"type": "image", "mimeType": "image/jpeg", "data": data.Bytes()})
	}
	for name, c := range map[string]struct {
		content, rest, want string
		blind               bool
		images              int
	}{
		"texts":           {content: `{"type":"text","text":"a"},{"type":"text","text":"b"}`, want: "a\nb"},
		"only structured": {rest: `,"structuredContent":{"a":[]}`, want: `{"a":[]}`},
		"summary":         {content: `{"type":"text","text":"Found"}`, rest: `,"structuredContent":{"id":7}`, want: "Found\n" + `{"id":7}`},
		"said twice":      {content: `{"type":"text","text":"a\nb"}`, rest: `,"structuredContent":{"content":"a\nb"}`, want: "a\nb"},
		"error":           {content: `{"type":"text","text":"no"}`, rest: `,"isError":true`, want: `{"error":"no"}`},
		"text blob":       {content: `{"type":"resource","resource":{"uri":"x:y","mimeType":"text/plain","blob":"aGk="}}`, want: "[resource x:y]\nhi"},
		"audio":           {content: `{"type":"audio","mimeType":"audio/wav","data":"aGk="}`, want: "[audio/wav, 2 bytes: data that cannot be shown]"},
		"damaged image":   {content: `{"type":"image","data":"iVBORw0KGgo="}`, want: "cannot be shown]"},
		"image":           {content: picture(1), rest: `,"structuredContent":{"data":"base64"}`, want: "attached]", images: 1},
		"no vision":       {content: picture(1), blind: true, want: "cannot see]"},
		"wide image":      {content: picture(9000), want: "pixels a side]"},
		"many images":     {content: strings.Repeat(picture(1)+",", 5) + picture(1), want: "fewer images at a time]", images: maxImages},
		"long":            {content: `{"type":"text","text":"` + strings.Repeat("é", 5000) + `end"}`, want: "éend"},
	} {
		var answer sdk.CallToolResult
		check(t, json.Unmarshal([]byte(`{"content":[`+c.content+"]"+c.rest+"}"), &answer))
		got := render(&answer, tool.Scope{Limit: 1000, Vision: !c.blind})
		if !strings.HasSuffix(got.Text, c.want) || len(got.Text) > 1000 || len(got.Images) != c.images || got.Failed != answer.IsError ||
			c.images > 0 && got.Images[0].MediaType != "image/png" {
			t.Errorf("%s: got %q and %d images", name, got.Text, len(got.Images))
		}
	}
}

func Benchmark500Tools(b *testing.B) {
	h, _ := connect(b, fake("many"))
	pair := h.Tools(4000, nil, unwrapped)
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"start, list and close", func() {
			h := Connect([]Server{fake("many")}, Options{})
			check(b, h.Wait(b.Context()))
			h.Close()
		}},
		{"offer", func() { h.Tools(4000, nil, unwrapped) }},
		{"find", func() { use(b, pair, "mcp_find", `{"query":"make a report on topic123"}`) }},
		{"call", func() { use(b, pair, "mcp_call", `{"tool":"fake_report499","arguments":{"days":"3"}}`) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				step.run()
			}
		})
	}
}

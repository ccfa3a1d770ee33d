package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/llm"
	"miniagentic/tool"
)

const maxImages = 4

// render turns a server's answer into what the model gets.
func render(answer *sdk.CallToolResult, scope tool.Scope) tool.Result {
	result := tool.Result{Failed: answer.IsError}
	var parts []string
	hasData := false
	binary := func(label string, data []byte) {
		hasData = true
		parts = append(parts, fmt.Sprintf("[%s, %d bytes: %s]", label, len(data), attach(&result, data, scope.Vision)))
	}
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			binary(c.MIMEType, c.Data)
		case *sdk.AudioContent:
			binary(c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[link %s] %s", c.URI, cmp.Or(c.Description, c.Title, c.Name))))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil && !strings.HasPrefix(r.MIMEType, "text/") {
				binary(r.URI, r.Blob)
			} else if r != nil {
				parts = append(parts, fmt.Sprintf("[resource %s]\n%s%s", r.URI, r.Text, r.Blob))
			}
		}
	}
	// Most servers say the same twice, and would repeat an image as base64.
	text := strings.Join(parts, "\n")
	if structured := answer.StructuredContent; structured != nil && !hasData && len(text) < scope.Limit &&
		!slices.ContainsFunc(parts, isDocument) && (text == "" || !mentions(text, structured)) {
		text = strings.TrimSpace(text + "\n" + encode(structured))
	}
	if result.Failed {
		text = tool.ErrorText(errors.New(cmp.Or(text, "the tool failed and gave no reason")))
	}
	result.Text = clip(text, scope.Limit)
	return result
}

// clip leaves room within limit for the remark about the cut.
func clip(text string, limit int) string {
	if len(text) > limit {
		limit = max(limit-80, 0)
	}
	return tool.Clip(text, limit)
}

func isDocument(text string) bool {
	return strings.IndexAny(text, "{[") == 0 && json.Valid([]byte(text))
}

// mentions reports whether text holds every value within decoded JSON.
func mentions(text string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return mentions(text, slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !mentions(text, item) })
	case string:
		return strings.Contains(text, value)
	}
	return strings.Contains(text, encode(value))
}

// attach adds data to a result if it is an image that the model can take, and says what became of it.
func attach(result *tool.Result, data []byte, vision bool) string {
	image, err := llm.NewImage(data)
	switch {
	case errors.Is(err, llm.ErrNotImage):
		return "data that cannot be shown"
	case err != nil:
		return err.Error()
	case !vision:
		return "an image, which you cannot see"
	case len(result.Images) == maxImages:
		return "not shown; ask for fewer images at a time"
	}
	result.Images = append(result.Images, image)
	return "the image is attached"
}

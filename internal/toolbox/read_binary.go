package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/gif" // each registers its format with image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"

	"miniagentic/llm"
	"miniagentic/tool"
)

// The strictest provider's limits. An image that it refused would fail every later request too.
const (
	maxImageSize = 5_000_000 * 3 / 4 // before base64
	maxImageSide = 8000
)

// readBinary describes a file that is not text, and shows an image to a model that can see.
func (f *Files) readBinary(ctx context.Context, p filePath, head []byte, size int64) (result tool.Result, err error) {
	kind := http.DetectContentType(head)
	describe := func(remark string) tool.Result {
		result.Text = fmt.Sprintf("%s, %d bytes: %s", kind, size, remark)
		return result
	}
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind):
		return describe("a binary file, which cannot be shown as text"), nil
	case !tool.ScopeOf(ctx).Vision:
		return describe("an image, which you cannot see"), nil
	case size > maxImageSize:
		return describe(fmt.Sprintf("too large to show; make a copy under %d bytes and read that", maxImageSize)), nil
	}
	data, err := f.ws.ReadFile(p.name, maxImageSize)
	if err != nil {
		return result, err
	}
	switch config, _, err := image.DecodeConfig(bytes.NewReader(data)); {
	case err != nil && kind != "image/webp":
		return describe("a damaged image, which cannot be shown"), nil
	case max(config.Width, config.Height) > maxImageSide:
		return describe(fmt.Sprintf("too large to show; make a copy under %d pixels a side and read that", maxImageSide)), nil
	}
	if result.Secrets, err = f.disclose(ctx, p, head); err != nil {
		return result, err
	}
	result.Images = []llm.Image{{MediaType: kind, Data: data}}
	return describe("the image is attached"), nil
}

package toolbox

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"miniagentic/llm"
	"miniagentic/tool"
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
	case size > llm.MaxImageSize:
		return describe(llm.ErrImageTooLarge.Error()), nil
	}
	data, err := f.ws.ReadFile(p.name, llm.MaxImageSize)
	if err != nil {
		return result, err
	}
	image, unfit := llm.NewImage(data)
	if unfit != nil {
		return describe(unfit.Error()), nil
	}
	if result.Secrets, err = f.disclose(ctx, p, head); err != nil {
		return result, err
	}
	result.Images = []llm.Image{image}
	return describe("the image is attached"), nil
}

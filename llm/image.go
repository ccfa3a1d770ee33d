package llm

import (
	"bytes"
	"errors"
	"image"
	_ "image/gif" // each registers its format with image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"net/http"
)

// The strictest provider's limits. An image that it refused would fail every later request too.
const (
	MaxImageSize = 5_000_000 * 3 / 4 // in bytes, before base64
	MaxImageSide = 8000
)

// Why data cannot be shown to a model.
var (
	ErrNotImage      = errors.New("not PNG, JPEG, GIF or WebP, or damaged, so it cannot be shown")
	ErrImageTooLarge = errors.New("too large to show; use a smaller copy, under 3.75 MB and 8,000 pixels a side")
)

// Image is a picture for a model that can see.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// NewImage returns the picture in data, if every provider would take it. The
// type comes from the content, since they refuse one that is mislabelled.
func NewImage(data []byte) (Image, error) {
	kind := http.DetectContentType(data)
	switch config, _, err := image.DecodeConfig(bytes.NewReader(data)); {
	case err != nil && kind != "image/webp":
		return Image{}, ErrNotImage
	case len(data) > MaxImageSize || max(config.Width, config.Height) > MaxImageSide:
		return Image{}, ErrImageTooLarge
	}
	return Image{kind, data}, nil
}

package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic/internal/console"
	"miniagentic/llm"
	"miniagentic/workspace"
)

// prompt is an editor's prompt as the agent takes it.
type prompt struct {
	text   string
	images []llm.Image
}

// readPrompt puts each resource's name where it was mentioned, and its content, if that came too, at the end.
func readPrompt(blocks []sdk.ContentBlock, cwd string) (prompt, error) {
	var p prompt
	var attached strings.Builder
	for _, block := range blocks {
		var err error
		switch {
		case block.Text != nil:
			p.add(block.Text.Text)
		case block.Image != nil:
			err = p.addImage(block.Image.Data)
		case block.ResourceLink != nil:
			p.add(locate(block.ResourceLink.Uri, cwd))
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			name := locate(resource.Uri, cwd)
			p.add(name)
			// A secret is left to the read tool, which asks before a hosted model gets it.
			if path, _, _ := strings.Cut(name, "#"); !workspace.IsSecret(path) && !workspace.IsPrivateKey([]byte(resource.Text)) {
				fmt.Fprintf(&attached, "\n\n%s:\n%s", name, fenced("", resource.Text))
			}
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			resource := block.Resource.Resource.BlobResourceContents
			p.add(locate(resource.Uri, cwd))
			if resource.MimeType != nil && strings.HasPrefix(*resource.MimeType, "image/") {
				err = p.addImage(resource.Blob)
			}
		default:
			err = errors.New("a prompt can hold text, images and files; remove the other attachment")
		}
		if err != nil {
			return prompt{}, err
		}
	}
	if p.text = strings.TrimSpace(p.text + attached.String()); p.text == "" {
		return prompt{}, errors.New("the prompt is empty")
	}
	return p, nil
}

// add keeps a piece from running into the word before it.
func (p *prompt) add(piece string) {
	if strings.TrimRightFunc(p.text, unicode.IsSpace) == p.text && strings.TrimLeftFunc(piece, unicode.IsSpace) == piece {
		p.text += " "
	}
	p.text += piece
}

func (p *prompt) addImage(encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	image, unfit := llm.NewImage(data)
	if err != nil || unfit != nil {
		return fmt.Errorf("an image is %w", cmp.Or(unfit, llm.ErrNotImage))
	}
	p.images = append(p.images, image)
	p.add("[image]")
	return nil
}

// locate names a resource for the model: a file by its path, which is relative if it is in the workspace.
func locate(uri, cwd string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	path := parsed.Path
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" {
		path = rest
	}
	if relative, err := filepath.Rel(cwd, filepath.FromSlash(path)); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	}
	if parsed.Fragment != "" { // a selection's lines
		path += "#" + parsed.Fragment
	}
	return path
}

// isCommand is true only of slash commands: an editor has a terminal for shell lines.
func (p prompt) isCommand(cwd string) bool {
	if !strings.HasPrefix(p.text, "/") {
		return false
	}
	kind := console.Route(p.text, cwd).Kind
	return kind == console.SlashCommand || kind == console.Quit
}

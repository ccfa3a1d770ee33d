package setup

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"miniagentic/llm/ollama"
)

var (
	//go:embed chatml.tmpl
	chatML string
	// hermes is ChatML with tool calls in the tags that Qwen was trained on.
	//go:embed hermes.tmpl
	hermes string
	// smolLM3 turns thinking off, which would take minutes a round on a CPU.
	//go:embed smollm3.tmpl
	smolLM3 string
)

// smallModel is an Apache-2.0 instruct model on Hugging Face.
type smallModel struct {
	repo     string
	template string
	// splitter is llama.cpp's name for the way that the model's tokenizer splits text.
	splitter string
}

// smallModels returns the candidates, the ablest first. The SmolLM models do
// worse with native calls than under a grammar, so their templates offer no tools.
func smallModels() []smallModel {
	return []smallModel{
		{"HuggingFaceTB/SmolLM3-3B", smolLM3, "llama-bpe"},
		{"Qwen/Qwen2.5-1.5B-Instruct", hermes, "qwen2"},
		{"HuggingFaceTB/SmolLM2-1.7B-Instruct", chatML, "smollm"},
		{"Qwen/Qwen2.5-0.5B-Instruct", hermes, "qwen2"},
		{"HuggingFaceTB/SmolLM2-360M-Instruct", chatML, "smollm"},
		{"HuggingFaceTB/SmolLM2-135M-Instruct", chatML, "smollm"},
	}
}

func (m smallModel) name() string { return strings.ToLower(path.Base(m.repo)) }

// importSmallModel installs the first of the candidates that the hub serves.
func (s *setup) importSmallModel(ctx context.Context, candidates []smallModel) (string, error) {
	const byHand = "import a GGUF file with `ollama create`"
	hub, err := url.Parse(s.hub)
	if err != nil || hub.Host == "" {
		return "", errors.New("HF_ENDPOINT is not a valid address; write it like https://huggingface.co")
	}
	offer := "Download a small model (6 GB at most) from " + hub.Host + " instead?"
	if err := s.ask(ctx, "Ollama's registry cannot be reached", offer, byHand); err != nil {
		return "", err
	}
	for _, model := range candidates {
		if err = s.importModel(ctx, hub, model); err == nil {
			s.Notify(fmt.Sprintf("Installed %s. It is a small model: expect it to manage simple steps, and to make mistakes. "+
				"For real work, run `ollama pull %s` once the registry can be reached.", model.name(), ollama.DefaultModel))
			return model.name(), nil
		}
		if !errors.Is(err, errNotServed) || errors.Is(err, errNoConnection) {
			break
		}
		s.Notify(fmt.Sprintf("%s does not serve %s.", hub.Host, model.repo))
	}
	return "", fmt.Errorf("cannot get a model: %w; try again, set HF_ENDPOINT to a mirror, or %s", err, byHand)
}

func (s *setup) importModel(ctx context.Context, hub *url.URL, model smallModel) error {
	listing, err := fetch(ctx, hub.JoinPath("api/models", model.repo, "tree/main").String())
	if err != nil {
		return err
	}
	var files []hubFile
	if err := json.Unmarshal(listing, &files); err != nil {
		return fmt.Errorf("%s sent no list of files: %w", hub.Host, err)
	}
	var source checkpoint
	for _, file := range files {
		switch {
		case strings.ContainsAny(file.Path, `/\`): // the name becomes that of a file here
		case file.Path == "config.json":
			source.config, err = s.download(ctx, file.remote(hub, model))
		case file.Path == "tokenizer.json":
			source.tokenizer, err = s.download(ctx, file.remote(hub, model))
		case strings.HasPrefix(file.Path, "model") && path.Ext(file.Path) == ".safetensors":
			var shard string
			shard, err = s.download(ctx, file.remote(hub, model))
			source.weights = append(source.weights, shard)
		}
		if err != nil {
			return err
		}
	}
	if source.config == "" || source.tokenizer == "" || source.weights == nil {
		return fmt.Errorf("%w: %s lacks its configuration, tokenizer or weights", errNotServed, model.repo)
	}

	s.Notify("Importing " + model.name() + " into Ollama.")
	if err := s.convertAndImport(ctx, source, model); err != nil {
		return err // the downloads stay for the next attempt
	}
	return os.RemoveAll(s.downloads())
}

func (s *setup) convertAndImport(ctx context.Context, source checkpoint, model smallModel) error {
	gguf, err := os.Create(filepath.Join(s.downloads(), "model.gguf"))
	if err != nil {
		return err
	}
	defer os.Remove(gguf.Name())
	defer gguf.Close()
	if err := source.convert(ctx, gguf, model.splitter); err != nil {
		return fmt.Errorf("converting %s: %w", model.repo, err)
	}
	if _, err := gguf.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return s.client.Import(ctx, model.name(), gguf, model.template, []string{"<|im_end|>", "<|im_start|>"})
}

// hubFile is an entry of a repository's listing.
type hubFile struct {
	Path, OID string
	Size      int64
	LFS       struct{ OID string }
}

// remote checks a large file by its SHA-256, and a small one by its id in git.
func (f hubFile) remote(hub *url.URL, model smallModel) remoteFile {
	file := remoteFile{
		url:  hub.JoinPath(model.repo, "resolve/main", f.Path).String(),
		name: model.name() + "." + f.Path, hash: sha256.New, sum: f.LFS.OID,
	}
	if file.sum == "" {
		file.sum, file.hash = f.OID, func() hash.Hash {
			blob := sha1.New()
			fmt.Fprintf(blob, "blob %d\x00", f.Size)
			return blob
		}
	}
	return file
}

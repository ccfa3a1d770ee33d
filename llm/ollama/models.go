package ollama

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"miniagentic/llm"
)

const cloudHost = "ollama.com"

// card is what the client knows of its model. It is replaced, never modified.
type card struct {
	llm.Info
	chats          bool // it is no embedding or image model
	ownTemperature bool // its Modelfile sets one
	ownPenalty     bool // likewise, for repetition
	fixedWindow    bool // the user or the Modelfile set the window
	fitted         bool // the window is final
}

// Describe implements llm.Describer. It asks the server once and loads nothing.
// The first Load, Warm or Chat may lower the window to fit the GPU.
func (c *Client) Describe(ctx context.Context) (llm.Info, error) {
	model, err := c.describe(ctx)
	return model.Info, err
}

func (c *Client) describe(ctx context.Context) (card, error) {
	if c.card.Load() == nil {
		var model card
		var err error
		if c.opts.Model == "" {
			model, err = c.choose(ctx)
		} else {
			model, err = c.show(ctx, c.opts.Model)
		}
		if err != nil {
			return card{}, err
		}
		c.card.CompareAndSwap(nil, &model)
	}
	return *c.card.Load(), nil
}

func (c *Client) show(ctx context.Context, name string) (card, error) {
	shown, err := fetch[struct {
		Capabilities []string
		Parameters   string
		RemoteHost   string         `json:"remote_host"`
		ModelInfo    map[string]any `json:"model_info"`
	}](ctx, c, "api/show", map[string]string{"model": name})
	if err != nil {
		return card{}, err
	}
	can := func(capability string) bool { return slices.Contains(shown.Capabilities, capability) }
	model := card{chats: can("completion"),
		Name: name, Tools: can("tools"), Vision: can("vision"), Thinking: can("thinking"),
		Hosted: c.remote(name, shown.RemoteHost)}
	modelfileWindow := 0
	for line := range strings.Lines(shown.Parameters) {
		var key string
		var value float64 // large ones are printed with an exponent
		if _, err := fmt.Sscan(line, &key, &value); err == nil && key == "num_ctx" {
			modelfileWindow = int(value)
		}
		model.ownTemperature = model.ownTemperature || key == "temperature"
		model.ownPenalty = model.ownPenalty || key == "repeat_penalty"
	}
	trained, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64)
	model.Window = cmp.Or(max(c.opts.Window, 0), max(modelfileWindow, 0))
	model.fixedWindow, model.fitted = model.Window > 0, model.Hosted
	if model.Hosted {
		model.Window = cmp.Or(model.Window, int(trained))
	}
	model.Window = cmp.Or(model.Window, defaultWindow)
	if trained > 0 {
		model.Window = min(model.Window, int(trained))
	}
	return model, nil
}

// remote reports whether a model runs on Ollama's own servers. A cloud tag is
// enough to send a request there, with nothing installed.
func (c *Client) remote(name, remoteHost string) bool {
	_, tag, _ := strings.Cut(strings.ToLower(name), ":")
	return remoteHost != "" || strings.HasSuffix(tag, "cloud") || c.host.Hostname() == cloudHost
}

// ModelInfo is an installed model.
type ModelInfo struct {
	Name string
	// Size is in bytes.
	Size int64
	// Remote is true if Ollama forwards the model's prompts to another server.
	Remote bool
}

// Models lists the installed models, the newest first.
func (c *Client) Models(ctx context.Context) ([]ModelInfo, error) {
	tags, err := fetch[struct {
		Models []struct {
			Name       string
			Size       int64
			RemoteHost string `json:"remote_host"`
		}
	}](ctx, c, "api/tags", nil)
	var models []ModelInfo
	for _, m := range tags.Models {
		models = append(models, ModelInfo{Name: m.Name, Size: m.Size, Remote: c.remote(m.Name, m.RemoteHost)})
	}
	return models, err
}

func (c *Client) choose(ctx context.Context) (card, error) {
	// Asking for the default outright saves a request in the usual case.
	model, err := c.show(ctx, DefaultModel)
	if err == nil && !model.Hosted || err != nil && !llm.IsKind(err, llm.NoModel) {
		return model, err
	}
	installed, err := c.Models(ctx)
	if err != nil {
		return card{}, err
	}
	var best card
	for _, entry := range installed {
		if entry.Remote {
			continue
		}
		model, err := c.show(ctx, entry.Name)
		switch {
		case ctx.Err() != nil:
			return card{}, ctx.Err()
		case err != nil || !model.chats: // one damaged model must not hide the rest
		case model.Tools:
			return model, nil
		case !best.chats:
			best = model
		}
	}
	if !best.chats {
		return best, &llm.Error{Kind: llm.NoModel, Message: "Ollama has no local chat model", Hint: "download one with `ollama pull " + DefaultModel + "`"}
	}
	return best, nil
}

// Version returns the server's version, such as "0.24.0".
func (c *Client) Version(ctx context.Context) (string, error) {
	reply, err := fetch[struct{ Version string }](ctx, c, "api/version", nil)
	if err == nil && reply.Version == "" {
		err = c.notOllama("no version")
	}
	return reply.Version, err
}

// Pull downloads a model, reporting bytes over all the layers begun so far.
// It fails as llm.Transient if the registry cannot be reached.
func (c *Client) Pull(ctx context.Context, name string, progress func(done, total int64)) error {
	layers := map[string]status{}
	return c.runJob(ctx, "api/pull", map[string]string{"model": name}, func(s status) {
		if s.Total == 0 || progress == nil {
			return
		}
		layers[s.Digest] = s
		var done, total int64
		for _, layer := range layers {
			done, total = done+layer.Completed, total+layer.Total
		}
		progress(done, total)
	})
}

// Import installs a GGUF file as a model, with a prompt template in Ollama's syntax.
func (c *Client) Import(ctx context.Context, name string, gguf io.ReadSeeker, template string, stop []string) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, gguf); err != nil {
		return err
	}
	if _, err := gguf.Seek(0, io.SeekStart); err != nil {
		return err
	}
	digest := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	err := exchange(ctx, c, http.MethodPost, "api/blobs/"+digest, io.NopCloser(gguf), func(status) error { return nil })
	if err != nil {
		return err
	}
	return c.runJob(ctx, "api/create", map[string]any{
		"model":      name,
		"files":      map[string]string{"model.gguf": digest},
		"template":   template,
		"parameters": map[string]any{"stop": stop},
	}, func(status) {})
}

// status is a line of a long job's progress.
type status struct {
	Status, Digest   string
	Completed, Total int64
}

func (c *Client) runJob(ctx context.Context, path string, body any, report func(status)) error {
	var last status
	err := call(ctx, c, path, body, func(s status) error {
		last = s
		report(s)
		return nil
	})
	if err == nil && last.Status != "success" {
		err = brokenStream(io.ErrUnexpectedEOF)
	}
	return err
}

package setup

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// checkpoint is the paths of a Llama, SmolLM3 or Qwen2 model's files, as Hugging Face keeps them.
//
// Ollama's own importer will not do. It splits SmolLM2's text by the wrong rule,
// so that code and JSON reach the model in tokens that it was not trained on,
// and it leaves a second copy of the weights in its store.
type checkpoint struct {
	config, tokenizer string
	weights           []string
}

type modelConfig struct {
	Arch     string  `json:"model_type"`
	Layers   uint32  `json:"num_hidden_layers"`
	Window   uint32  `json:"max_position_embeddings"`
	Width    uint32  `json:"hidden_size"`
	FFNWidth uint32  `json:"intermediate_size"`
	Heads    uint32  `json:"num_attention_heads"`
	KVHeads  uint32  `json:"num_key_value_heads"`
	Epsilon  float32 `json:"rms_norm_eps"`
	RopeBase float32 `json:"rope_theta"`
	Vocab    uint32  `json:"vocab_size"`
	BOS      uint32  `json:"bos_token_id"`
	EOS      uint32  `json:"eos_token_id"`
}

// convert writes the model as GGUF. The weights keep every bit.
func (c checkpoint) convert(ctx context.Context, w io.Writer, splitter string) error {
	var config modelConfig
	if err := readJSON(c.config, &config); err != nil {
		return err
	}
	known := slices.Contains([]string{"llama", "smollm3", "qwen2"}, config.Arch)
	if !known || config.Heads == 0 || config.Width < 2*config.Heads || config.Vocab > 1<<20 {
		return errors.New("config.json describes no Llama, SmolLM3 or Qwen2 model")
	}
	var header ggufHeader
	header.set("general.architecture", config.Arch)
	header.set("general.file_type", ggufMostlyBF16)
	header.set(config.Arch+".block_count", config.Layers)
	header.set(config.Arch+".context_length", config.Window)
	header.set(config.Arch+".embedding_length", config.Width)
	header.set(config.Arch+".feed_forward_length", config.FFNWidth)
	header.set(config.Arch+".attention.head_count", config.Heads)
	header.set(config.Arch+".attention.head_count_kv", config.KVHeads)
	header.set(config.Arch+".attention.layer_norm_rms_epsilon", config.Epsilon)
	header.set(config.Arch+".rope.freq_base", config.RopeBase)
	header.set("tokenizer.ggml.model", "gpt2")
	header.set("tokenizer.ggml.pre", splitter)
	header.set("tokenizer.ggml.bos_token_id", config.BOS)
	header.set("tokenizer.ggml.eos_token_id", config.EOS)
	header.set("tokenizer.ggml.add_bos_token", false)
	if err := c.setVocabulary(&header, config.Vocab); err != nil {
		return err
	}

	var tensors []tensor
	for _, path := range c.weights {
		shard, err := os.Open(path)
		if err != nil {
			return err
		}
		defer shard.Close()
		more, err := readTensors(shard)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		tensors = append(tensors, more...)
	}
	for _, t := range tensors {
		kind, size := ggufBF16, t.data.Size()
		if len(t.shape) == 1 {
			kind, size = ggufF32, 2*size
		}
		header.addTensor(t.name, t.shape, kind, size)
	}
	out := &ggufWriter{w: bufio.NewWriterSize(w, 1<<20)}
	out.write(header.bytes())
	for _, t := range tensors {
		if err := errors.Join(ctx.Err(), t.write(out, config)); err != nil {
			return err
		}
	}
	return out.w.Flush()
}

func (c checkpoint) setVocabulary(header *ggufHeader, size uint32) error {
	var tokenizer struct {
		Model struct {
			Vocab  map[string]uint32
			Merges []any // each is "a b" or ["a", "b"]
		}
		Added []struct {
			ID      uint32
			Content string
			Special bool
		} `json:"added_tokens"`
	}
	if err := readJSON(c.tokenizer, &tokenizer); err != nil {
		return err
	}
	const normal, control, userDefined, unused = 1, 3, 4, 5
	tokens, kinds := make([]string, size), make([]int32, size)
	put := func(id uint32, text string, kind int32) {
		if id < size {
			tokens[id], kinds[id] = text, kind
		}
	}
	for id := range size { // the embedding table may have rows to spare
		put(id, fmt.Sprintf("[PAD%d]", id), unused)
	}
	for text, id := range tokenizer.Model.Vocab {
		put(id, text, normal)
	}
	for _, token := range tokenizer.Added {
		if token.Special {
			put(token.ID, token.Content, control)
		} else {
			put(token.ID, token.Content, userDefined)
		}
	}
	var merges []string
	for _, merge := range tokenizer.Model.Merges {
		if pair, ok := merge.([]any); ok && len(pair) == 2 {
			merge = fmt.Sprint(pair[0], " ", pair[1])
		}
		merges = append(merges, fmt.Sprint(merge))
	}
	header.set("tokenizer.ggml.tokens", tokens)
	header.set("tokenizer.ggml.token_type", kinds)
	header.set("tokenizer.ggml.merges", merges)
	return nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// tensor is a vector or a matrix of bfloat16 numbers, under its name in GGUF.
type tensor struct {
	name  string
	shape []uint64
	data  *io.SectionReader
}

// readTensors reads a safetensors file: a length, that much JSON, then the data.
func readTensors(file *os.File) ([]tensor, error) {
	var length int64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	var index map[string]struct {
		DType   string
		Shape   []uint64
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := json.NewDecoder(io.LimitReader(file, min(length, 16<<20))).Decode(&index); err != nil {
		return nil, err
	}
	delete(index, "__metadata__")
	rename := strings.NewReplacer(
		"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
		"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
		"self_attn.o_proj", "attn_output", "self_attn.", "attn_", "mlp.", "ffn_", "_proj", "",
	)
	var tensors []tensor
	for _, name := range slices.Sorted(maps.Keys(index)) {
		entry := index[name]
		if entry.DType != "BF16" {
			return nil, fmt.Errorf("%s is %s, not BF16", name, entry.DType)
		}
		start, end := entry.Offsets[0], entry.Offsets[1]
		tensors = append(tensors, tensor{rename.Replace(name), entry.Shape, io.NewSectionReader(file, 8+length+start, end-start)})
	}
	return tensors, nil
}

func (t tensor) write(out *ggufWriter, config modelConfig) error {
	out.align()
	// Llama's rotary embedding pairs neighbouring rows in GGUF, but each head's two halves in safetensors.
	rotary := config.Arch != "qwen2" && (strings.HasSuffix(t.name, "attn_q.weight") || strings.HasSuffix(t.name, "attn_k.weight"))
	row, half := 2*int64(config.Width), int64(config.Width/config.Heads/2)
	buffer := make([]byte, row)
	for i := int64(0); i*row < t.data.Size(); i++ {
		from := i
		if rotary {
			within := i % (2 * half)
			from = i - within + within%2*half + within/2
		}
		piece := buffer[:min(row, t.data.Size()-i*row)]
		if _, err := t.data.ReadAt(piece, from*row); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		if len(t.shape) > 1 {
			out.write(piece)
			continue
		}
		for number := range slices.Chunk(piece, 2) { // a bfloat16 is the top half of a float32
			out.write(append([]byte{0, 0}, number...))
		}
	}
	return nil
}

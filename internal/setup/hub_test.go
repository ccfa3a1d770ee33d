package setup

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"miniagentic/llm/llmtest"
)

// tinyRepo is a model four numbers wide with one head. Each row of its query matrix repeats one letter.
func tinyRepo(arch string) map[string][]byte {
	const index = `{"__metadata__":{"format":"pt"},
"model.norm.weight":{"dtype":"BF16","shape":[4],"data_offsets":[32,40]},
"model.layers.0.self_attn.q_proj.weight":{"dtype":"BF16","shape":[4,4],"data_offsets":[0,32]}}`
	return map[string][]byte{
		"config.json":       []byte(`{"model_type":"` + arch + `","hidden_size":4,"num_attention_heads":1,"vocab_size":3}`),
		"tokenizer.json":    []byte(`{"model":{"vocab":{"a":0},"merges":["a a"]},"added_tokens":[{"id":1,"content":"<|im_end|>","special":true}]}`),
		"model.safetensors": safetensors(index, "aaaaaaaabbbbbbbbccccccccdddddddd11223344"),
	}
}

// shardedRepo is tinyRepo as later tools save it: in two shards, with merges as pairs.
func shardedRepo(arch string) map[string][]byte {
	files := tinyRepo(arch)
	delete(files, "model.safetensors")
	files["tokenizer.json"] = bytes.Replace(files["tokenizer.json"], []byte(`"a a"`), []byte(`["a","a"]`), 1)
	files["model.safetensors.index.json"] = []byte("{}")
	files["model/../other.safetensors"] = []byte("not a shard")
	files["model-00001-of-00002.safetensors"] = safetensors(
		`{"model.layers.0.self_attn.q_proj.weight":{"dtype":"BF16","shape":[4,4],"data_offsets":[0,32]}}`, "aaaaaaaabbbbbbbbccccccccdddddddd")
	files["model-00002-of-00002.safetensors"] = safetensors(`{"model.norm.weight":{"dtype":"BF16","shape":[4],"data_offsets":[0,8]}}`, "11223344")
	return files
}

func safetensors(index, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(index))), index+data...)
}

func hubWith(repo string, files map[string][]byte) fstest.MapFS {
	hub := fstest.MapFS{}
	var listing []hubFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data := files[name]
		hub[path.Join(repo, "resolve/main", name)] = &fstest.MapFile{Data: data}
		file := hubFile{Path: name, Size: int64(len(data))}
		if path.Ext(name) == ".safetensors" {
			file.LFS.OID = fmt.Sprintf("%x", sha256.Sum256(data))
		} else {
			file.OID = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data)))
		}
		listing = append(listing, file)
	}
	data, _ := json.Marshal(listing)
	hub[path.Join("api/models", repo, "tree/main")] = &fstest.MapFile{Data: data}
	return hub
}

// importer is an Ollama that is cut off from its registry, and keeps what is imported.
type importer struct {
	gguf    []byte
	created struct {
		Model, Template string
		Files           map[string]string
	}
}

func (i *importer) serve(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/", llmtest.Ollama(nil, bare()))
	mux.HandleFunc("POST /api/blobs/", func(_ http.ResponseWriter, r *http.Request) { i.gguf, _ = io.ReadAll(r.Body) })
	mux.HandleFunc("POST /api/create", func(w http.ResponseWriter, r *http.Request) {
		if json.NewDecoder(r.Body).Decode(&i.created) == nil && i.created.Files["model.gguf"] == fmt.Sprintf("sha256:%x", sha256.Sum256(i.gguf)) {
			fmt.Fprint(w, `{"status":"success"}`)
		}
	})
	return serve(t, mux)
}

func TestSmallModelIsImported(t *testing.T) {
	const norm = "\x00\x0011\x00\x0022\x00\x0033\x00\x0044"
	tests := []struct {
		repo                 string
		files                map[string][]byte
		name, splitter, data string
		tools                bool
	}{
		{"Qwen/Qwen2.5-1.5B-Instruct", tinyRepo("qwen2"), "qwen2.5-1.5b-instruct", "qwen2", "aaaaaaaabbbbbbbbccccccccdddddddd" + norm, true},
		{"HuggingFaceTB/SmolLM2-135M-Instruct", tinyRepo("llama"), "smollm2-135m-instruct", "smollm", "aaaaaaaaccccccccbbbbbbbbdddddddd" + norm, false},
		{"HuggingFaceTB/SmolLM3-3B", shardedRepo("smollm3"), "smollm3-3b", "llama-bpe", "aaaaaaaaccccccccbbbbbbbbdddddddd" + norm, false},
	}
	for _, tt := range tests {
		var server importer
		m := newMachine(t)
		m.address = server.serve(t)
		m.hub = serve(t, http.StripPrefix("/mirror", http.FileServerFS(hubWith(tt.repo, tt.files)))) + "/mirror/"
		name, err := m.ensure(t.Context())
		if name != tt.name || server.created.Model != name || strings.Contains(server.created.Template, ".Tools") != tt.tools {
			t.Fatalf("got %q, %v, and created %+v", name, err, server.created)
		}
		if header, ok := bytes.CutSuffix(server.gguf, []byte(tt.data)); !ok || len(header)%32 != 0 {
			t.Errorf("the file does not end in aligned tensors: %q", server.gguf)
		}
		for _, entry := range [][]any{
			{"tokenizer.ggml.pre", uint32(8), tt.splitter},
			{uint64(3), "a", "<|im_end|>", "[PAD2]"},
			{"tokenizer.ggml.merges", uint32(9), uint32(8), uint64(1), "a a"},
			{uint64(3), []int32{1, 3, 5}},
			{"blk.0.attn_q.weight", uint32(2), []uint64{4, 4}, uint32(30), uint64(0)},
			{"output_norm.weight", uint32(1), []uint64{4}, uint32(0), uint64(32)},
		} {
			if !bytes.Contains(server.gguf, ggufAppend(nil, entry...)) {
				t.Errorf("the header lacks %v", entry)
			}
		}
		wantText(t, m.told, "small model")
		wantGone(t, m.downloads())
	}
}

func TestRefusalsAreToldFromFaults(t *testing.T) {
	repo := smallModels()[0].repo
	weights := repo + "/resolve/main/model.safetensors"
	hub := func(change func(map[string][]byte), spoil func(fstest.MapFS)) string {
		files := tinyRepo("qwen2")
		change(files)
		hub := hubWith(repo, files)
		spoil(hub)
		return serve(t, http.FileServerFS(hub))
	}
	sound, intact := func(map[string][]byte) {}, func(fstest.MapFS) {}
	tests := []struct {
		hub, words string
		notServed  bool
	}{
		{"http://" + closedAddress(), "no connection", true},
		{hub(sound, func(h fstest.MapFS) { delete(h, weights) }), "404", true},
		{hub(sound, func(h fstest.MapFS) { h[weights].Data = []byte("<html>") }), "checksum", false},
		{hub(func(f map[string][]byte) { f["config.json"] = []byte("{}") }, intact), "describes no Llama", false},
		{hub(func(f map[string][]byte) {
			f["model.safetensors"] = bytes.TrimSuffix(f["model.safetensors"], []byte("44"))
		}, intact), "EOF", false},
		{serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })), "500", false},
		{"mirror", "HF_ENDPOINT", false},
	}
	for _, tt := range tests {
		var server importer
		m := newMachine(t)
		m.address, m.hub = server.serve(t), tt.hub
		_, err := m.ensure(t.Context())
		wantText(t, err, tt.words)
		if errors.Is(err, errNotServed) != tt.notServed || server.gguf != nil {
			t.Errorf("error = %v after an upload of %d bytes", err, len(server.gguf))
		}
	}
}

func TestANamedModelComesFromTheHubOnlyUnderItsOwnName(t *testing.T) {
	hub := hubWith("Qwen/Qwen2.5-1.5B-Instruct", tinyRepo("qwen2"))
	maps.Copy(hub, hubWith("HuggingFaceTB/SmolLM2-135M-Instruct", tinyRepo("llama")))
	for named, want := range map[string]string{"smollm2-135m-instruct": "smollm2-135m-instruct", "other": ""} {
		var server importer
		m := newMachine(t)
		m.Model, m.address, m.hub = named, server.serve(t), serve(t, http.FileServerFS(hub))
		if _, err := m.ensure(t.Context()); server.created.Model != want || (err == nil) != (want != "") {
			t.Errorf("%s: imported %q, with error %v", named, server.created.Model, err)
		}
	}
}

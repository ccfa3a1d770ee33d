package setup

import (
	"bufio"
	"encoding/binary"
	"slices"
)

const (
	ggufVersion    uint32 = 3
	ggufAlignment         = 32
	ggufF32        uint32 = 0
	ggufBF16       uint32 = 30
	ggufMostlyBF16 uint32 = 32
)

// ggufHeader builds the start of a GGUF file: its settings and the index of its tensors.
type ggufHeader struct {
	settings, tensors         []byte
	settingCount, tensorCount uint64
	dataSize                  int64
}

func (h *ggufHeader) set(key string, value any) {
	const isUint32, isInt32, isFloat32, isBool, isString, isArray uint32 = 4, 5, 6, 7, 8, 9
	h.settingCount++
	switch value := value.(type) {
	case uint32:
		h.settings = ggufAppend(h.settings, key, isUint32, value)
	case float32:
		h.settings = ggufAppend(h.settings, key, isFloat32, value)
	case bool:
		h.settings = ggufAppend(h.settings, key, isBool, value)
	case string:
		h.settings = ggufAppend(h.settings, key, isString, value)
	case []int32:
		h.settings = ggufAppend(h.settings, key, isArray, isInt32, uint64(len(value)), value)
	case []string:
		h.settings = ggufAppend(h.settings, key, isArray, isString, uint64(len(value)))
		for _, text := range value {
			h.settings = ggufAppend(h.settings, text)
		}
	}
}

// addTensor takes a shape with its outermost dimension first, and a size in bytes.
func (h *ggufHeader) addTensor(name string, shape []uint64, kind uint32, size int64) {
	shape = slices.Clone(shape)
	slices.Reverse(shape)
	h.tensorCount++
	h.tensors = ggufAppend(h.tensors, name, uint32(len(shape)), shape, kind, h.dataSize)
	h.dataSize += size + ggufPadding(size)
}

func (h *ggufHeader) bytes() []byte {
	return ggufAppend([]byte("GGUF"), ggufVersion, h.tensorCount, h.settingCount, h.settings, h.tensors)
}

// ggufAppend takes strings and values of a fixed size.
func ggufAppend(data []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			data = append(binary.LittleEndian.AppendUint64(data, uint64(len(text))), text...)
		} else {
			data, _ = binary.Append(data, binary.LittleEndian, value)
		}
	}
	return data
}

func ggufPadding(size int64) int64 { return (ggufAlignment - size%ggufAlignment) % ggufAlignment }

// ggufWriter leaves any error for Flush to report.
type ggufWriter struct {
	w       *bufio.Writer
	written int64
}

func (g *ggufWriter) write(data []byte) {
	_, _ = g.w.Write(data)
	g.written += int64(len(data))
}

func (g *ggufWriter) align() { g.write(make([]byte, ggufPadding(g.written))) }

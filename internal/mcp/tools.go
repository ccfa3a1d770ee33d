package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/tool"
)

// maxName is the longest name that every provider accepts.
const maxName = 64

// Tools returns the tools of the servers that have connected, named SERVER_TOOL
// and unlike any name in taken. Each has passed through wrap. If their specs
// take more than budget bytes, the set is instead two tools that look them up
// and call them, which need no wrapping.
func (h *Hub) Tools(budget int, taken []string, wrap func(tool.Tool) tool.Tool) tool.Set {
	used := names{}
	for _, name := range taken {
		used[name] = true
	}
	findName, callName := used.claim("mcp", "find"), used.claim("mcp", "call")
	var all, direct, awkward tool.Set
	var servers []string
	size := 0
	for _, p := range h.peers {
		p.mu.Lock()
		listed := p.tools
		p.mu.Unlock()
		if len(listed) > 0 {
			servers = append(servers, p.Name)
		}
		for _, spec := range listed {
			schema, portable := inputSchema(spec)
			t := wrap(p.tool(used.claim(p.Name, spec.Name), spec, schema))
			all, size = append(all, t), size+len(t.Name)+len(t.Description)+len(t.Schema)
			if portable {
				direct = append(direct, t)
			} else {
				awkward = append(awkward, t)
			}
		}
	}
	if len(all) > 0 && size > budget {
		return lookup{all, findName, callName}.pair(servers, budget)
	}
	if len(awkward) > 0 {
		return append(direct, lookup{all, findName, callName}.pair(awkward.Names(), 0)...)
	}
	return direct
}

type names map[string]bool

// claim returns an unused name that providers accept. A checksum sets it apart
// if need be: a counter would move a saved approval to another tool when a list changes.
func (used names) claim(server, remote string) string {
	plain := strings.Map(func(c rune) rune {
		if c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			return c
		}
		return '_'
	}, server+"_"+remote)
	name := plain
	for seed := server + "\x00" + remote; used[name] || len(name) > maxName; seed += "\x00" {
		name = fmt.Sprintf("%.*s_%08x", maxName-9, plain, crc32.ChecksumIEEE([]byte(seed)))
	}
	used[name] = true
	return name
}

// inputSchema returns a tool's schema, and whether every provider takes it.
// One that does not would refuse each request that lists the tool.
func inputSchema(spec *sdk.Tool) (text json.RawMessage, portable bool) {
	given, _ := spec.InputSchema.(map[string]any)
	schema := map[string]any{}
	maps.Copy(schema, given)
	maps.DeleteFunc(schema, func(key string, value any) bool { return key == "$schema" || value == nil })
	schema["type"] = "object"
	if _, ok := schema["properties"].(map[string]any); !ok {
		schema["properties"] = map[string]any{}
		if schema["additionalProperties"] == nil {
			schema["additionalProperties"] = true
		}
	}
	portable = true
	for _, key := range []string{"anyOf", "oneOf", "allOf", "not", "enum", "$ref"} {
		portable = portable && schema[key] == nil
	}
	return json.RawMessage(encode(schema)), portable
}

// encode returns decoded JSON as text again.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded always encodes
	return strings.TrimSpace(text.String())
}

func (p *peer) tool(name string, spec *sdk.Tool, schema json.RawMessage) tool.Tool {
	return tool.Tool{
		Name: name, Description: strings.TrimSpace(spec.Description), Schema: schema, Effect: tool.Executes,
		Run: func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
			answer, err := p.call(ctx, spec.Name, args)
			if err != nil {
				return tool.Result{}, err
			}
			return render(answer, tool.ScopeOf(ctx)), nil
		},
	}
}

package proxy

import (
	"fmt"
	"net/http"
	"time"

	"miniagentic/internal/cloud/registry"
)

// listModels answers with one page that is both OpenAI's list and Anthropic's.
func (p *Proxy) listModels(w http.ResponseWriter, _ *http.Request, _ string) error {
	page := document{"object": "list", "has_more": false, "first_id": nil, "last_id": nil}
	entries := []document{}
	for _, model := range p.opts.Registry.Models {
		entries = append(entries, p.describe(model))
		page["first_id"], page["last_id"] = entries[0]["id"], model.Name
	}
	page["data"] = entries
	writeJSON(w, http.StatusOK, page)
	return nil
}

func (p *Proxy) showModel(w http.ResponseWriter, r *http.Request, _ string) error {
	model, err := p.model(r.PathValue("name"))
	if err == nil {
		writeJSON(w, http.StatusOK, p.describe(model))
	}
	return err
}

func (p *Proxy) model(name string) (registry.Model, error) {
	model, ok := p.opts.Registry.Model(name)
	if !ok {
		return model, refuse(http.StatusNotFound, "unknown model %.100q: /v1/models lists those on offer", name)
	}
	return model, nil
}

func (p *Proxy) describe(model registry.Model) document {
	upstream, _ := p.opts.Registry.Upstream(model.Upstream)
	// Clients read abilities from these two lists, which are spelt as OpenRouter's are.
	parameters, inputs := []string{"max_tokens"}, []string{"text"}
	if model.Tools {
		parameters = append(parameters, "tools")
	}
	if model.Thinking {
		parameters = append(parameters, "reasoning")
	}
	if model.Vision() {
		inputs = append(inputs, "image")
	}
	return document{
		"id": model.Name, "object": "model", "created": 0, "owned_by": "mini-agentic-cloud",
		"type": "model", "display_name": model.Title, "created_at": time.Unix(0, 0).UTC(),
		"max_input_tokens": model.Window, "max_tokens": model.MaxOutput,
		"supported_parameters": parameters, "architecture": document{"input_modalities": inputs},

		"protocol": upstream.Protocols[0], "protocols": upstream.Protocols, "description": model.Description,
		"context_window": model.Window, "tools": model.Tools, "vision": model.Vision(), "thinking": model.Thinking,
		"credits_per_million_tokens": model.Prices, "temperature": model.Temperature,
	}
}

func (p *Proxy) showAccount(w http.ResponseWriter, r *http.Request, id string) error {
	account, err := p.opts.Ledger.Account(r.Context(), id)
	if err != nil {
		return err
	}
	w.Header().Set(creditsHeader, fmt.Sprint(account.Balance))
	writeJSON(w, http.StatusOK, document{
		"name": account.Name, "plan": account.Plan.Name, "plan_title": account.Plan.Title, "plan_credits": account.Plan.Credits,
		"credits": account.Balance, "reserved": account.Held, "renews_at": account.PeriodEnd,
	})
	return nil
}

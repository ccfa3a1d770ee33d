package proxy

import (
	"github.com/tidwall/gjson"

	"miniagentic/internal/cloud/registry"
)

// protocol is what the proxy must know of a chat protocol.
type protocol struct {
	name registry.Protocol
	path string
	// shape is the requests whose cost can be bounded.
	shape rule
	// limits are the fields that limit a reply, and leastReply is their lowest value.
	limits     []string
	leastReply int64
	// observe notes what an event, or a whole reply, says of its usage and its end.
	observe func(*tally, gjson.Result)
}

func protocols() []*protocol {
	return []*protocol{
		{registry.OpenAI, "chat/completions", chatShape(), []string{"max_tokens", "max_completion_tokens"}, 1, (*tally).chat},
		{registry.Responses, "responses", responsesShape(), []string{"max_output_tokens"}, 16, (*tally).responses},
		{registry.Anthropic, "messages", messagesShape(), []string{"max_tokens"}, 1, (*tally).messages},
	}
}

func boolean() rule { return only("true", "false") }

// shortCache refuses lifetimes that cost more than the registry's price for a cache write.
func shortCache() rule { return object(fields{"type": only(`"ephemeral"`), "ttl": only(`"5m"`)}) }

func imageDetail() rule { return only(`"auto"`, `"low"`, `"high"`) }

// openAIFields adds the fields that both of OpenAI's protocols have.
func openAIFields(f fields) fields {
	f["stream"], f["store"], f["service_tier"] = boolean(), only("false"), only(`"auto"`, `"default"`)
	f["prompt_cache_retention"] = only(`"in_memory"`, `"in-memory"`)
	f["stream_options"] = object(fields{"include_usage": boolean(), "include_obfuscation": boolean()})
	return f.and("model temperature top_p top_logprobs parallel_tool_calls user safety_identifier metadata prompt_cache_key")
}

func chatShape() rule {
	content := textOr(list(typed(map[string]fields{
		"text":      fields{"cache_control": shortCache()}.and("text"),
		"refusal":   fields{}.and("refusal"),
		"image_url": {"image_url": object(fields{"url": imageURL, "detail": imageDetail()})},
	})))
	message := fields{"content": content}.
		and("role name tool_calls tool_call_id refusal annotations reasoning reasoning_content reasoning_details")
	return object(openAIFields(fields{
		"messages":              list(needing("role", object(message))),
		"tools":                 list(typed(map[string]fields{"function": fields{"cache_control": shortCache()}.and("function")})),
		"tool_choice":           textOr(typed(map[string]fields{"function": fields{}.and("function")})),
		"max_tokens":            count,
		"max_completion_tokens": count,
		"n":                     only("1"),
		"modalities":            list(only(`"text"`)),
		"cache_control":         shortCache(),
		"chat_template_kwargs":  object(fields{"enable_thinking": boolean()}),
		"thinking":              object(fields{}.and("type")),
	}).and("response_format reasoning_effort reasoning_split verbosity stop seed top_k min_p frequency_penalty presence_penalty logit_bias logprobs"))
}

func responsesShape() rule {
	content := textOr(list(typed(map[string]fields{
		"input_text":  fields{}.and("text"),
		"output_text": fields{}.and("text annotations logprobs parsed"),
		"refusal":     fields{}.and("refusal"),
		"input_image": {"image_url": imageURL, "detail": imageDetail()},
	})))
	message := func() fields { return fields{"content": content}.and("role id status phase") }
	item := typed(map[string]fields{
		"":                        message(),
		"message":                 message(),
		"function_call":           fields{}.and("id call_id name arguments parsed_arguments status"),
		"function_call_output":    fields{"output": content}.and("id call_id status"),
		"custom_tool_call":        fields{}.and("id call_id name input status"),
		"custom_tool_call_output": fields{"output": content}.and("id call_id status"),
		"reasoning":               fields{"encrypted_content": someText}.and("id summary content status"),
	})
	// With nothing but its id, an item stands for one that the vendor has stored.
	substances := map[string]string{
		"": "content", "message": "content", "reasoning": "encrypted_content", "function_call": "arguments",
		"function_call_output": "output", "custom_tool_call": "input", "custom_tool_call_output": "output",
	}
	whole := func(found *images, value gjson.Result) error {
		if substance, ok := substances[value.Get("type").Str]; ok {
			return needing(substance, item)(found, value)
		}
		return item(found, value)
	}
	tool := typed(map[string]fields{
		"function": fields{}.and("name description parameters strict"),
		"custom":   fields{}.and("name description format"),
	})
	return object(openAIFields(fields{
		"input":             textOr(list(whole)),
		"instructions":      textOr(list(whole)),
		"tools":             list(tool),
		"tool_choice":       textOr(tool),
		"max_output_tokens": count,
		"background":        only("false"),
		"include":           list(only(`"reasoning.encrypted_content"`, `"message.output_text.logprobs"`)),
		"reasoning":         object(fields{}.and("effort summary")),
	}).and("text truncation"))
}

func messagesShape() rule {
	cached := func(names string, f fields) fields {
		f["cache_control"] = shortCache()
		return f.and(names)
	}
	inputs := func() map[string]fields {
		return map[string]fields{
			"text":     cached("text citations parsed_output", fields{}),
			"image":    cached("", fields{"source": typed(map[string]fields{"base64": {"media_type": imageType, "data": imageData}})}),
			"document": cached("title context citations", fields{"source": typed(map[string]fields{"text": fields{"media_type": only(`"text/plain"`)}.and("data")})}),
		}
	}
	input, blocks := textOr(list(typed(inputs()))), inputs()
	blocks["tool_use"] = cached("id name input caller", fields{})
	blocks["tool_result"] = cached("tool_use_id is_error", fields{"content": input})
	blocks["thinking"] = fields{}.and("thinking signature")
	blocks["redacted_thinking"] = fields{}.and("data")
	tool := cached("name description input_schema input_examples strict eager_input_streaming", fields{})
	return object(cached("model tool_choice metadata stop_sequences temperature top_k top_p", fields{
		"messages":      list(needing("role", object(fields{"content": textOr(list(typed(blocks)))}.and("role")))),
		"system":        input,
		"tools":         list(typed(map[string]fields{"": tool, "custom": tool})),
		"max_tokens":    count,
		"stream":        boolean(),
		"thinking":      object(fields{"budget_tokens": count}.and("type display")),
		"output_config": object(fields{}.and("effort format")),
		"service_tier":  only(`"auto"`, `"standard_only"`),
	}))
}

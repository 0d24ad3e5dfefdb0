package openai

import (
	"encoding/json"
	"math"
	"strings"

	"example.com/wick/models"
	"example.com/wick/tokenizer"
)

const (
	// These two limits are OpenAI's own.
	mostAlternatives = 20
	mostTools        = 128
	mostStops        = 16
)

// chatRequest is a request for a chat completion that has been checked.
type chatRequest struct {
	model     string
	generator *models.TextGenerator
	messages  []models.Message
	options   []models.ChatOption
	choices   int
	maxTokens int
	seed      *int64

	stream, streamUsage, logprobs bool
	parallelCalls                 bool
	// The tools whose arguments must match their schemas, though the model need not call them.
	strictTools map[string]bool
}

func (h *handler) readChatRequest(body *fields) (*chatRequest, error) {
	r := &chatRequest{choices: 1, parallelCalls: true}
	r.model, r.generator = findModel(body, h.Chat, "chat model")
	body.takeObjects(
		"messages",
		func(m *fields) { r.messages = append(r.messages, readMessage(m)) },
	)
	if len(r.messages) == 0 {
		body.refuse("messages", "must have at least one message")
	}
	if n, isGiven := takeWithin(body, "n", 1, h.MaxChoices); isGiven {
		r.choices = n
	}
	body.take("stream", &r.stream)
	streaming := body.takeObject("stream_options")
	streaming.take("include_usage", &r.streamUsage)
	streaming.finish("include_obfuscation")

	r.readLength(body, h.MaxTokens)
	r.readSampling(body)
	r.readLogprobs(body)
	r.readFormat(body.takeObject("response_format"))
	r.readTools(body)
	variables := body.rest["chat_template_kwargs"]
	if body.takeObject("chat_template_kwargs").rest != nil {
		r.add(tokenizer.WithVariables(string(variables)))
	}

	body.allowOnly("logit_bias", "{}")
	body.allowOnly("modalities", `["text"]`)
	body.allowOnly("verbosity", `"medium"`)
	body.finish(
		"user", "metadata", "store", "service_tier", "safety_identifier", "prediction",
		"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options",
	)
	return r, body.err()
}

func (r *chatRequest) add(option models.ChatOption) { r.options = append(r.options, option) }

func (r *chatRequest) readLength(body *fields, most int) {
	r.maxTokens = most
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		if tokens, isGiven := takeWithin(body, name, 1, most); isGiven {
			r.maxTokens = tokens
		}
	}
	r.add(models.WithMaxTokens(r.maxTokens))
	stops := body.takeTexts("stop")
	if len(stops) > mostStops {
		body.refuse("stop", "has %d strings, and the limit is %d", len(stops), mostStops)
	}
	if len(stops) > 0 {
		r.add(models.WithStop(stops...))
	}
}

func (r *chatRequest) readSampling(body *fields) {
	if x, isGiven := takeWithin(body, "temperature", 0, 2.0); isGiven {
		r.add(models.WithTemperature(x))
	}
	if x, isGiven := takeWithin(body, "top_p", 0, 1.0); isGiven {
		r.add(models.WithTopP(x))
	}
	if x, isGiven := takeWithin(body, "presence_penalty", -2, 2.0); isGiven {
		r.add(models.WithPresencePenalty(x))
	}
	if x, isGiven := takeWithin(body, "frequency_penalty", -2, 2.0); isGiven {
		r.add(models.WithFrequencyPenalty(x))
	}
	// OpenAI lacks these three, which have the same names in llama.cpp's server or in vLLM.
	if k, isGiven := takeWithin(body, "top_k", 0, math.MaxInt32); isGiven {
		r.add(models.WithTopK(k))
	}
	if x, isGiven := takeWithin(body, "min_p", 0, 1.0); isGiven {
		r.add(models.WithMinP(x))
	}
	if x, isGiven := takeWithin(body, "repetition_penalty", 0.01, 100); isGiven {
		r.add(models.WithRepetitionPenalty(x))
	}
	if seed := new(int64); body.take("seed", seed) {
		r.seed = seed
	}
}

func (r *chatRequest) readLogprobs(body *fields) {
	body.take("logprobs", &r.logprobs)
	alternatives, _ := takeWithin(body, "top_logprobs", 0, mostAlternatives)
	if r.logprobs {
		r.add(models.WithLogprobs(alternatives))
	} else if alternatives > 0 {
		body.refuse("top_logprobs", "needs logprobs to be true")
	}
}

func (r *chatRequest) readFormat(format *fields) {
	schema := json.RawMessage(`{"type": "object", "additionalProperties": true}`)
	switch format.takeOneOf("type", "text", "json_object", "json_schema") {
	case "json_schema":
		named := format.takeObject("json_schema")
		named.need("schema", &schema)
		// A schema is always enforced, whether it is strict or not.
		named.finish("name", "description", "strict")
		fallthrough
	case "json_object":
		r.add(models.WithJSONSchema(string(schema)))
	}
	format.finish()
}

func (r *chatRequest) readTools(body *fields) {
	// The template and the schemas get the client's own text, with its keys in their order.
	written := body.rest["tools"]
	r.strictTools = map[string]bool{}
	count := 0
	body.takeObjects("tools", func(tool *fields) {
		tool.takeOneOf("type", "function")
		function := tool.takeObject("function")
		name, isStrict := "", false
		function.need("name", &name)
		function.take("strict", &isStrict)
		r.strictTools[name] = isStrict
		if count++; count > mostTools {
			body.refuse("tools", "has more than the limit of %d", mostTools)
		}
	})
	if count > 0 {
		r.add(tokenizer.WithTools(string(written)))
	}
	body.take("parallel_tool_calls", &r.parallelCalls)

	choice := string(models.ToolChoiceRequired)
	if body.startsWith("tool_choice", '{') {
		named, name := body.takeObject("tool_choice"), ""
		named.takeOneOf("type", "function")
		named.takeObject("function").need("name", &name)
		if _, isKnown := r.strictTools[name]; !isKnown {
			body.refuse("tool_choice", "names %.100q, which is not among the tools", name)
		}
		r.add(models.WithRequiredTool(name))
	} else {
		choice = body.takeOneOf("tool_choice", "auto", "none", "required")
	}
	r.add(models.WithToolChoice(models.ToolChoice(choice)))
	if choice != "auto" {
		clear(r.strictTools)
	}
}

func readMessage(m *fields) (message models.Message) {
	if !m.startsWith("role", '"') {
		m.refuse("role", "is required, and must be a string")
	}
	message.Role = m.takeOneOf("role", "system", "developer", "user", "assistant", "tool")
	if message.Role == "developer" {
		message.Role = "system"
	}
	if m.startsWith("content", '[') {
		message.Content = readParts(m)
	} else if !m.take("content", &message.Content) && message.Role != "assistant" {
		m.refuse("content", "is required")
	}
	m.take("name", &message.Name)
	if message.Role == "tool" {
		m.need("tool_call_id", &message.ToolCallID)
	}
	m.takeObjects("tool_calls", func(call *fields) {
		message.ToolCalls = append(message.ToolCalls, readToolCall(call))
	})
	if thoughts := ""; m.take("reasoning_content", &thoughts) {
		message.ExtraFields = map[string]any{"reasoning_content": thoughts}
	}
	// Clients send a reply back with all kinds of fields of their own, so only these are refused.
	m.allowOnly("audio")
	m.allowOnly("function_call")
	return message
}

func readParts(m *fields) string {
	var texts []string
	m.takeObjects("content", func(part *fields) {
		var text string
		// A part keeps its text under the name of its type.
		part.need(part.takeOneOf("type", "text", "refusal"), &text)
		texts = append(texts, text)
	})
	return strings.Join(texts, "\n")
}

func readToolCall(given *fields) (call models.ToolCall) {
	given.takeOneOf("type", "function")
	given.take("id", &call.ID)
	function := given.takeObject("function")
	function.need("name", &call.Name)
	function.take("arguments", &call.Arguments)
	if call.Arguments == "" {
		call.Arguments = "{}"
	}
	if !json.Valid([]byte(call.Arguments)) {
		function.refuse("arguments", "must hold valid JSON")
	}
	return call
}

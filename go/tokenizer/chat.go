package tokenizer

import (
	"encoding/json"
	"unicode/utf8"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Message is one turn of a chat. The template always sees Role and Content, and sees the other
// fields unless they are empty.
type Message struct {
	// Role is usually "system", "user", "assistant" or "tool".
	Role string
	// Content is the text of the turn.
	Content string
	// Name is who speaks, or which function gave a tool's result.
	Name string
	// ToolCalls are an assistant's requests to run functions.
	ToolCalls []ToolCall
	// ToolCallID is the ID of the call that a tool's result answers.
	ToolCallID string
	// ExtraFields has any other fields that the template reads, such as "reasoning_content".
	ExtraFields map[string]any
}

// ToolCall is an assistant's request to run a function.
type ToolCall struct {
	// ID is the ToolCallID of the message that answers the call. It may be empty.
	ID string
	// Name is the function's name.
	Name string
	// Arguments is JSON text, usually of an object. The template is given the parsed value.
	Arguments string
}

// checkUTF8 refuses the bytes that encoding/json would replace in silence.
func checkUTF8(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return abi.Fail(abi.ErrValue, "a message has text that is not valid UTF-8: %.60q", text)
		}
	}
	return nil
}

// MarshalJSON writes the call in the shape of OpenAI's chat API.
func (c ToolCall) MarshalJSON() ([]byte, error) {
	if err := checkUTF8(c.ID, c.Name, c.Arguments); err != nil {
		return nil, err
	}
	call := map[string]any{
		"type":     "function",
		"function": map[string]string{"name": c.Name, "arguments": c.Arguments},
	}
	if c.ID != "" {
		call["id"] = c.ID
	}
	return json.Marshal(call)
}

// MarshalJSON writes the message in the shape of OpenAI's chat API.
func (m Message) MarshalJSON() ([]byte, error) {
	if err := checkUTF8(m.Role, m.Content, m.Name, m.ToolCallID); err != nil {
		return nil, err
	}
	fields := map[string]any{"role": m.Role, "content": m.Content}
	if m.Name != "" {
		fields["name"] = m.Name
	}
	if len(m.ToolCalls) > 0 {
		fields["tool_calls"] = m.ToolCalls
	}
	if m.ToolCallID != "" {
		fields["tool_call_id"] = m.ToolCallID
	}
	for key, value := range m.ExtraFields {
		if _, taken := fields[key]; taken {
			return nil, abi.Fail(abi.ErrValue, "ExtraFields repeats the message's %q", key)
		}
		fields[key] = value
	}
	return json.Marshal(fields)
}

// WithTools sets the functions that the model may call, as a JSON list in the shape of OpenAI's
// "tools".
func WithTools(json string) option.TokenizerWithTools {
	return option.New[option.TokenizerWithTools]("tools", json)
}

// WithAddGenerationPrompt sets whether the prompt ends with the start of an assistant's turn.
func WithAddGenerationPrompt(add bool) option.TokenizerWithAddGenerationPrompt {
	return option.New[option.TokenizerWithAddGenerationPrompt]("add_generation_prompt", add)
}

// WithContinueFinalMessage sets whether the prompt ends inside the last message, so that the model
// continues it.
func WithContinueFinalMessage(continued bool) option.TokenizerWithContinueFinalMessage {
	return option.New[option.TokenizerWithContinueFinalMessage]("continue_final_message", continued)
}

// WithVariables gives the template more variables, as a JSON object such as
// {"enable_thinking": false}.
func WithVariables(json string) option.TokenizerWithVariables {
	return option.New[option.TokenizerWithVariables]("variables", json)
}

// WithChatTemplate sets a Jinja template to use instead of the model's, or names one of the
// model's. Its text can write control tokens, so it must not come from a user.
func WithChatTemplate(source string) option.TokenizerWithChatTemplate {
	return option.New[option.TokenizerWithChatTemplate]("chat_template", source)
}

func withMessages[T any](
	t *Tokenizer,
	messages []Message,
	options []ApplyChatTemplateOption,
	call func(*abi.Object, string, abi.Arguments) (T, error),
) (result T, err error) {
	list, err := json.Marshal(append([]Message{}, messages...))
	if err != nil {
		return result, err
	}
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) (err error) {
		result, err = call(t.native(), string(list), arguments)
		return err
	})
	return result, err
}

// ApplyChatTemplate returns the ids of a chat's prompt, in the model's own format. Only the
// template writes control tokens: where a message, a tool or a variable spells one, it is text.
//
// Options: [WithTools], [WithAddGenerationPrompt], [WithContinueFinalMessage], [WithVariables],
// [WithChatTemplate].
func (t *Tokenizer) ApplyChatTemplate(
	messages []Message,
	options ...ApplyChatTemplateOption,
) ([]int64, error) {
	return withMessages(t, messages, options, abi.TokenizerApplyChatTemplate)
}

// RenderChatTemplate returns the text of the prompt that [Tokenizer.ApplyChatTemplate] encodes. It
// is for reading: [Tokenizer.Encode] would take control tokens from anywhere in it.
func (t *Tokenizer) RenderChatTemplate(
	messages []Message,
	options ...ApplyChatTemplateOption,
) (string, error) {
	return withMessages(t, messages, options, abi.TokenizerRenderChatTemplate)
}

// ChatTemplate returns the source of the template that [Tokenizer.ApplyChatTemplate] would use with
// these options. It is empty if the model has none.
func (t *Tokenizer) ChatTemplate(options ...ApplyChatTemplateOption) (source string, err error) {
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) (err error) {
		source, err = abi.TokenizerGetChatTemplate(t.native(), arguments)
		return err
	})
	return source, err
}

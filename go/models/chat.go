package models

import (
	"context"
	"encoding/json"
	"iter"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/tokenizer"
)

// Message is one turn of a chat.
type Message = tokenizer.Message

// ToolCall is an assistant's request to run a function.
type ToolCall = tokenizer.ToolCall

// ToolChoice says whether the model may, or must, call one of [tokenizer.WithTools].
type ToolChoice string

const (
	// ToolChoiceAuto lets the model either write text or call tools.
	ToolChoiceAuto ToolChoice = "auto"
	// ToolChoiceNone does not show the model the tools.
	ToolChoiceNone ToolChoice = "none"
	// ToolChoiceRequired makes the reply one call, whose arguments match the tool's schema.
	ToolChoiceRequired ToolChoice = "required"
)

// WithToolChoice sets whether the model may call tools. The default is [ToolChoiceAuto].
func WithToolChoice(choice ToolChoice) option.ModelsWithToolChoice {
	return option.New[option.ModelsWithToolChoice]("tool_choice", string(choice))
}

// WithRequiredTool makes the reply one call of this tool, whose arguments match its schema.
func WithRequiredTool(name string) option.ModelsWithRequiredTool {
	return option.New[option.ModelsWithRequiredTool]("required_tool", name)
}

// Reply is an assistant's turn.
type Reply struct {
	// Message has the text and the tool calls.
	Message Message
	// FinishReason is [FinishMaxTokens] or [FinishContextFull] if the reply was cut short.
	FinishReason FinishReason
	Counts       TokenCounts
	// Logprobs is empty without [WithLogprobs].
	Logprobs []GeneratedToken
}

// Chat returns the assistant's reply to the messages, which the model's chat template turns into a
// prompt. It stops once ctx is done. A model without a template is an error.
//
// Options: [tokenizer.WithTools], [WithToolChoice], [WithRequiredTool], [tokenizer.WithVariables],
// [tokenizer.WithChatTemplate], and any [GenerateOption].
func (g *TextGenerator) Chat(
	ctx context.Context,
	messages []Message,
	options ...ChatOption,
) (Reply, error) {
	return g.wholeReply(ctx, options, func() (*ChatStream, error) {
		return g.ChatStream(messages, options...)
	})
}

// ChatPieces iterates over the text of the reply as it is generated. An error, including the
// cancellation of ctx, is the last item. For tool calls and the finish reason, use
// [TextGenerator.ChatStream].
func (g *TextGenerator) ChatPieces(
	ctx context.Context,
	messages []Message,
	options ...ChatOption,
) iter.Seq2[string, error] {
	return piecesOf(ctx, func() (*TextStream, error) {
		return g.openChat(abi.ChatStream, g.object, messages, options)
	})
}

// ChatStream starts the reply to the messages. It renders and tokenizes them immediately. To put a
// deadline on that, call it in [wick.Cancellable].
func (g *TextGenerator) ChatStream(messages []Message, options ...ChatOption) (*ChatStream, error) {
	return asChatStream(g.openChat(abi.ChatStream, g.object, messages, options))
}

func (g *TextGenerator) openChat(
	start func(*abi.Object, string, abi.Arguments) (*abi.Object, error),
	owner *abi.Object,
	messages []Message,
	options []ChatOption,
) (*TextStream, error) {
	list, err := encodeMessages(messages)
	if err != nil {
		return nil, err
	}
	return g.open(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return start(owner, list, arguments)
	})
}

// wholeReply takes one turn for all of a reply, as [TextGenerator.Generate] does.
func (g *TextGenerator) wholeReply(
	ctx context.Context,
	options []ChatOption,
	open func() (*ChatStream, error),
) (reply Reply, err error) {
	err = wick.Cancellable(ctx, func() error {
		return g.turnFor(option.List(options)).run(func() error {
			stream, err := open()
			if err != nil {
				return err
			}
			defer stream.Free()
			reply, err = stream.Reply(context.Background())
			return err
		})
	})
	return reply, err
}

// ChatStream is a reply that is computed as it is read. Its pieces are the message's content, and
// text that may be a tool call is held back.
type ChatStream struct{ TextStream }

func asChatStream(stream *TextStream, err error) (*ChatStream, error) {
	if err != nil {
		return nil, err
	}
	return &ChatStream{*stream}, nil
}

// Reply reads to the end, and returns the whole reply, including the pieces that were read before.
func (s *ChatStream) Reply(ctx context.Context) (reply Reply, err error) {
	for _, err := range s.Pieces(ctx) {
		if err != nil {
			return Reply{}, err
		}
	}
	text, err := abi.ChatStreamMessage(s.object)
	if err == nil {
		reply.Message, err = decodeMessage([]byte(text))
	}
	if err == nil {
		reply.FinishReason, err = s.FinishReason()
	}
	if err == nil {
		reply.Counts, err = s.Counts()
	}
	if err == nil {
		reply.Logprobs, err = s.Logprobs(0)
	}
	return reply, err
}

func encodeMessages(messages []Message) (string, error) {
	list, err := json.Marshal(append([]Message{}, messages...))
	if err != nil {
		return "", abi.Fail(wick.ErrValue, "%v", err)
	}
	return string(list), nil
}

// decodeMessage reads a message that the library has written.
func decodeMessage(text []byte) (message Message, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return Message{}, err
	}
	var calls []struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	known := map[string]any{
		"role":         &message.Role,
		"content":      &message.Content,
		"name":         &message.Name,
		"tool_call_id": &message.ToolCallID,
		"tool_calls":   &calls,
	}
	for key, value := range fields {
		var extra any
		target, isKnown := known[key]
		if !isKnown {
			target = &extra
		}
		if err := json.Unmarshal(value, target); err != nil {
			return Message{}, err
		}
		if !isKnown {
			if message.ExtraFields == nil {
				message.ExtraFields = map[string]any{}
			}
			message.ExtraFields[key] = extra
		}
	}
	for _, call := range calls {
		message.ToolCalls = append(message.ToolCalls, ToolCall{
			ID:        call.ID,
			Name:      call.Function.Name,
			Arguments: call.Function.Arguments,
		})
	}
	return message, nil
}

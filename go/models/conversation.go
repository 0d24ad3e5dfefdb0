package models

import (
	"context"
	"encoding/json"
	"iter"

	"example.com/wick/internal/abi"
)

// Conversation is a chat that keeps its history, and whose earlier turns are found in the
// generator's KV cache. A turn joins the history when its reply has been read to the end, so one
// that fails or is cancelled changes nothing. Any goroutine may use it, but of two turns that
// overlap, the later to end is an error.
type Conversation struct {
	object    *abi.Object
	generator *TextGenerator
}

// NewConversation starts a chat from a history, such as a system message. The conversation keeps
// working after the generator has been freed.
func (g *TextGenerator) NewConversation(history ...Message) (*Conversation, error) {
	list, err := encodeMessages(history)
	if err != nil {
		return nil, err
	}
	object, err := abi.ConversationNew(g.object, list)
	if err != nil {
		return nil, err
	}
	return &Conversation{object, g}, nil
}

func fromUser(text string) []Message { return []Message{{Role: "user", Content: text}} }

// Send returns the reply to a user's text. It stops once ctx is done.
func (c *Conversation) Send(
	ctx context.Context,
	text string,
	options ...ChatOption,
) (Reply, error) {
	return c.SendMessages(ctx, fromUser(text), options...)
}

// SendMessages is like [Conversation.Send], for new messages of any role, such as tools' results.
func (c *Conversation) SendMessages(
	ctx context.Context,
	messages []Message,
	options ...ChatOption,
) (Reply, error) {
	return c.generator.wholeReply(ctx, options, func() (*ChatStream, error) {
		return c.Stream(messages, options...)
	})
}

// Pieces iterates over the reply to a user's text as it is generated. An error, including the
// cancellation of ctx, is the last item. Leaving the loop early cancels the turn.
func (c *Conversation) Pieces(
	ctx context.Context,
	text string,
	options ...ChatOption,
) iter.Seq2[string, error] {
	return piecesOf(ctx, func() (*TextStream, error) {
		return c.generator.openChat(abi.ConversationStream, c.object, fromUser(text), options)
	})
}

// Stream starts the reply to new messages, as [TextGenerator.ChatStream] does.
func (c *Conversation) Stream(messages []Message, options ...ChatOption) (*ChatStream, error) {
	return asChatStream(c.generator.openChat(abi.ConversationStream, c.object, messages, options))
}

// Messages returns a copy of the history.
func (c *Conversation) Messages() ([]Message, error) {
	text, err := abi.ConversationMessages(c.object)
	if err != nil {
		return nil, err
	}
	var list []json.RawMessage
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return nil, err
	}
	messages := make([]Message, len(list))
	for i, one := range list {
		if messages[i], err = decodeMessage(one); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// SetMessages replaces the history, for example to drop the oldest turns.
func (c *Conversation) SetMessages(messages []Message) error {
	list, err := encodeMessages(messages)
	if err != nil {
		return err
	}
	return abi.ConversationSetMessages(c.object, list)
}

// Free releases the conversation immediately.
func (c *Conversation) Free() { c.object.Free() }

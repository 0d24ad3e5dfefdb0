package tokenizer_test

import (
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/tokenizer"
)

const withControlToken = `{
	"added_tokens": [{"content": "<a>", "special": true}],
	"model": {"vocab": {"<": 0, "a": 1, ">": 2}, "merges": []}
}`

func TestOnlyTheTemplateWritesControlTokens(t *testing.T) {
	source := "{{ messages[0].content }}{{ '<a>' if add_generation_prompt }}"
	ids, err := parse(withControlToken).ApplyChatTemplate(
		[]tokenizer.Message{{Role: "user", Content: "<a>"}},
		tokenizer.WithChatTemplate(source), tokenizer.WithAddGenerationPrompt(true))
	expect.OK(t, err)
	expect.Same(t, ids, []int64{0, 1, 2, 3})
}

func TestATemplateSeesEachFieldAndOption(t *testing.T) {
	message := tokenizer.Message{
		Role: "assistant", Content: "é", Name: "n", ToolCallID: "0",
		ToolCalls:   []tokenizer.ToolCall{{ID: "1", Name: "f", Arguments: `{"z": 1, "a": 2}`}},
		ExtraFields: map[string]any{"thinking": "hm"},
	}
	text, err := parse(withControlToken).RenderChatTemplate([]tokenizer.Message{message},
		tokenizer.WithChatTemplate("{{ messages[0] }} {{ tools }} {{ x }}"),
		tokenizer.WithTools(`[{"name": "f"}]`), tokenizer.WithVariables(`{"x": true}`))
	expect.OK(t, err)
	want := "{'role': 'assistant', 'content': 'é', 'name': 'n', 'tool_calls': [{'id': '1', " +
		"'type': 'function', 'function': {'name': 'f', 'arguments': {'z': 1, 'a': 2}}}], " +
		"'tool_call_id': '0', 'thinking': 'hm'} [{'name': 'f'}] True"
	expect.Same(t, text, want)
}

func TestAChatIsRefusedWithoutATemplateOrWithBadText(t *testing.T) {
	plain := parse(withControlToken)
	expect.Same(t, expect.Must(plain.ChatTemplate()), "")
	_, err := plain.ApplyChatTemplate([]tokenizer.Message{{Role: "user"}})
	expect.Fails(t, err, wick.ErrValue, "has no chat template")
	_, err = plain.ApplyChatTemplate([]tokenizer.Message{{Role: "user", Content: "\xff"}},
		tokenizer.WithChatTemplate("a"))
	expect.Fails(t, err, wick.ErrValue, "not valid UTF-8")
}

package openai_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/openai"
)

const (
	chatPath  = "/v1/chat/completions"
	embedPath = "/v1/embeddings"
	endless   = `"chat_template_kwargs": {"endless": true}`
)

type server struct {
	*httptest.Server
	t         *testing.T
	generator *models.TextGenerator
	embedder  *models.Embedder
	// It gets an item whenever the handler returns.
	ended chan struct{}
}

func serve(t *testing.T, config openai.Config) server {
	t.Helper()
	s := server{
		t:         t,
		generator: expect.Must(models.TextGeneratorFromPretrained(tiny.Chat(t))),
		embedder:  expect.Must(models.EmbedderFromPretrained(tiny.Embedder(t))),
		ended:     make(chan struct{}, 100),
	}
	config.Chat = map[string]*models.TextGenerator{"org/chat": s.generator}
	config.Embedders = map[string]*models.Embedder{"embed": s.embedder}
	handler := expect.Must(openai.NewHandler(config))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		s.ended <- struct{}{}
	}))
	t.Cleanup(s.Close)
	return s
}

// chat returns a request with more members, which replace any of the same name.
func chat(more ...string) string {
	start := `{"model": "org/chat", "messages": [{"role": "user", "content": "Hi"}]`
	return strings.Join(append([]string{start}, more...), ", ") + "}"
}

func (s server) request(ctx context.Context, method, path, body string) *http.Request {
	r := expect.Must(http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	return r
}

func (s server) do(r *http.Request) (int, string) {
	response := expect.Must(s.Client().Do(r))
	defer response.Body.Close()
	return response.StatusCode, string(expect.Must(io.ReadAll(response.Body)))
}

func (s server) post(path, body string) (int, string) {
	return s.do(s.request(s.t.Context(), http.MethodPost, path, body))
}

func (s server) answer(path, body string) string {
	s.t.Helper()
	status, text := s.post(path, body)
	if status != http.StatusOK {
		s.t.Fatalf("got %d: %s", status, text)
	}
	return text
}

// at returns the JSON at a path of keys and indices, such as "choices.0.index".
func at(text, path string) string {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err.Error()
	}
	for key := range strings.SplitSeq(path, ".") {
		var index int
		list, _ := value.([]any)
		if _, err := fmt.Sscan(key, &index); err == nil && index < len(list) {
			value = list[index]
		} else {
			members, _ := value.(map[string]any)
			value = members[key]
		}
	}
	return string(expect.Must(json.Marshal(value)))
}

// events returns what each event of a stream has at a path.
func events(t *testing.T, stream, path string) (found []string) {
	t.Helper()
	stream, isWhole := strings.CutSuffix(stream, "\n\ndata: [DONE]\n\n")
	expect.Same(t, isWhole, true)
	for event := range strings.SplitSeq(stream, "\n\n") {
		found = append(found, at(strings.TrimPrefix(event, "data: "), path))
	}
	return found
}

func TestACompletionHasItsMessageAndItsUsage(t *testing.T) {
	s := serve(t, openai.Config{})
	body := chat(`"user": "me", "logit_bias": {}, "seed": null`, `"messages": [
		{"role": "developer", "content": [{"type": "text", "text": "<end>"}]},
		{"role": "user", "content": "Hi"}]`)
	got := s.answer(chatPath, body)
	expect.Same(t, at(got, "object"), `"chat.completion"`)
	expect.Same(t, at(got, "choices"), `[{"finish_reason":"stop","index":0,"logprobs":null,`+
		`"message":{"content":"Hello there","refusal":null,"role":"assistant"}}]`)
	// The five letters of "<end>" are five tokens.
	expect.Same(t, at(got, "usage"), `{"completion_tokens":3,"prompt_tokens":12,`+
		`"prompt_tokens_details":{"cached_tokens":0},"total_tokens":15}`)
	expect.Same(t, at(s.answer(chatPath, body), "usage.prompt_tokens_details.cached_tokens"), "11")
}

func TestParametersShapeTheReply(t *testing.T) {
	s := serve(t, openai.Config{MaxTokens: 5})
	for more, want := range map[string]string{
		`"max_completion_tokens": 1`: `"Hel""length"`,
		endless:                      `"!!!!!""length"`,
		`"stop": " th"`:              `"Hello""stop"`,
		`"response_format": {"type": "json_object"}`: `"{}""stop"`,
		`"response_format": {"type": "json_schema",
			"json_schema": {"name": "n", "strict": true, "schema": {"const": 42}}}`: `"42""stop"`,
	} {
		choice := at(s.answer(chatPath, chat(more)), "choices.0")
		expect.Same(t, at(choice, "message.content")+at(choice, "finish_reason"), want)
	}
	got := s.answer(chatPath, chat(`"logprobs": true, "top_logprobs": 2`))
	token := at(got, "choices.0.logprobs.content.1")
	expect.Same(t, at(token, "token")+at(token, "bytes"), `"lo"[108,111]`)
	expect.Same(t, at(token, "top_logprobs.0.logprob"), at(token, "logprob"))
}

func TestASeedRepeatsChoicesThatDiffer(t *testing.T) {
	s := serve(t, openai.Config{})
	draw := func(seed string) string {
		body := chat(endless, `"n": 2, "temperature": 2, "max_tokens": 40, "seed": `+seed)
		return at(s.answer(chatPath, body), "choices")
	}
	first := draw("-1")
	expect.Same(t, draw("-1"), first)
	if draw("2") == first || at(first, "0.message") == at(first, "1.message") {
		t.Errorf("the draws do not differ: %s", first)
	}
}

func TestAStreamHasDeltasAndThenItsUsage(t *testing.T) {
	got := serve(t, openai.Config{}).answer(
		chatPath, chat(`"stream": true, "stream_options": {"include_usage": true}, "logprobs": true`))
	expect.Same(t, events(t, got, "choices.0.delta"), []string{
		`{"content":"","role":"assistant"}`,
		`{"content":"Hel"}`, `{"content":"lo"}`, `{"content":" there"}`, `{}`, `null`,
	})
	expect.Same(t, events(t, got, "choices.0.finish_reason")[3:5], []string{`null`, `"stop"`})
	expect.Same(t, events(t, got, "choices.0.logprobs.content.0.token")[2], `"lo"`)
	expect.Same(t, events(t, got, "usage.total_tokens")[4:], []string{`null`, `8`})
}

func TestToolCalls(t *testing.T) {
	s := serve(t, openai.Config{})
	tools := `"tools": ` + tiny.Tools
	strict := strings.Replace(tools, `"name": "add"`, `"name": "add", "strict": true`, 1)
	named := tools + `, "tool_choice": {"type": "function", "function": {"name": "now"}}`
	for more, want := range map[string]string{
		tools:  `"Sure."{"arguments":"{\"b\": 2}","name":"add"}`,
		strict: `"Sure."{"arguments":"{\"n\": 7}","name":"add"}`,
		named:  `null{"arguments":"{}","name":"now"}`,
	} {
		choice := at(s.answer(chatPath, chat(more)), "choices.0")
		expect.Same(
			t,
			at(choice, "message.content")+at(choice, "message.tool_calls.0.function"),
			want,
		)
		expect.Same(t, at(choice, "finish_reason"), `"tool_calls"`)
	}
	got := s.answer(chatPath, chat(tools, `"tool_choice": "none"`))
	expect.Same(t, at(got, "choices.0.message.content"), `"Hello there"`)
	got = s.answer(chatPath, chat(tools, `"stream": true`))
	expect.Same(t, events(t, got, "choices.0.delta.tool_calls.0.function.name"),
		[]string{`null`, `null`, `"add"`, `null`})
}

func TestAStrictCallIsCountedInPlaceOfTheOneThatItReplaces(t *testing.T) {
	s := serve(t, openai.Config{})
	strict := `"logprobs": true, "tools": ` +
		strings.Replace(tiny.Tools, `"name": "add"`, `"name": "add", "strict": true`, 1)
	spelled := func(lists ...string) (text string, count int) {
		for _, list := range lists {
			var tokens []struct{ Token string }
			expect.OK(t, json.Unmarshal([]byte(list), &tokens))
			for _, token := range tokens {
				text, count = text+token.Token, count+1
			}
		}
		return text, count
	}
	const tokens = "choices.0.logprobs.content"
	got := s.answer(chatPath, chat(strict))
	text, count := spelled(at(got, tokens))
	expect.Same(t, strings.ReplaceAll(text, " ", ""), `Sure.{"name":"add","arguments":{"n":7}}`)
	expect.Same(t, at(got, "usage.completion_tokens"), strconv.Itoa(count))
	streamed, _ := spelled(events(t, s.answer(chatPath, chat(strict, `"stream": true`)), tokens)...)
	expect.Same(t, streamed, text)

	got = s.answer(chatPath, chat(strict, `"max_tokens": 5`))
	text, _ = spelled(at(got, tokens))
	expect.Same(t, at(got, "choices.0.message.content"), strconv.Quote(text))
	expect.Same(
		t,
		at(got, "usage.completion_tokens")+at(got, "choices.0.finish_reason"),
		`5"length"`,
	)
}

func TestBrokenWeightsAreTheServersFault(t *testing.T) {
	s := serve(t, openai.Config{})
	state := expect.Must(nn.StateDict(s.generator.Model()))
	state["lm_head.weight"] = wick.FullLike(state["lm_head.weight"], math.NaN())
	expect.OK(t, nn.LoadStateDict(s.generator.Model(), state))
	status, text := s.post(chatPath, chat())
	expect.Same(t, fmt.Sprint(status, at(text, "error.type")), `500"server_error"`)
	expect.Same(t, strings.Contains(text, "the weights are broken"), true)
}

func TestEmbeddingsComeAsNumbersOrInBase64(t *testing.T) {
	s := serve(t, openai.Config{})
	want := expect.Must(s.embedder.Embed(t.Context(), []string{"a b", "c"}))[1]
	const start = `{"model": "embed", "input": ["a b", "c"]`
	got := s.answer(embedPath, start+"}")
	var numbers []float32
	expect.OK(t, json.Unmarshal([]byte(at(got, "data.1.embedding")), &numbers))
	expect.Same(t, numbers, want)
	expect.Same(t, at(got, "usage"), `{"prompt_tokens":3,"total_tokens":3}`)

	var bytes []byte
	got = s.answer(embedPath, start+`, "encoding_format": "base64", "dimensions": 16}`)
	expect.OK(t, json.Unmarshal([]byte(at(got, "data.1.embedding")), &bytes))
	clear(numbers)
	expect.Same(t, expect.Must(binary.Decode(bytes, binary.LittleEndian, numbers)), len(bytes))
	expect.Same(t, numbers, want)
}

func TestModelsAreListedToThoseWithTheKey(t *testing.T) {
	s := serve(t, openai.Config{APIKey: "secret"})
	get := func(path, key, member string) string {
		r := s.request(t.Context(), http.MethodGet, path, "")
		r.Header.Set("Authorization", "Bearer "+key)
		status, text := s.do(r)
		return fmt.Sprint(status, at(text, member))
	}
	expect.Same(t, get("/v1/models", "secret", "data.1.id"), `200"org/chat"`)
	expect.Same(t, get("/v1/models/org%2Fchat", "secret", "id"), `200"org/chat"`)
	expect.Same(t, get("/v1/models/other", "secret", "error.code"), `404"model_not_found"`)
	expect.Same(t, get("/v1/models", "secre", "error.code"), `401"invalid_api_key"`)
	expect.Same(t, get(chatPath, "secret", "error.type"), `405"invalid_request_error"`)
}

func TestABadRequestIsRefusedByName(t *testing.T) {
	s := serve(t, openai.Config{MaxBodyBytes: 9000, MaxInputs: 2})
	user := func(content string) string {
		return chat(`"messages": [{"role": "user", "content": ` + content + `}]`)
	}
	embed := func(more string) string { return `{"model": "embed", ` + more + `}` }
	const format = `"response_format": {"type": "json_schema", "json_schema": {"schema": `
	for _, c := range []struct{ path, body, want, says string }{
		{chatPath, `{"model"`, `400null`, "not valid JSON"},
		{chatPath, `[]`, `400null`, "must be a JSON object"},
		{chatPath, user("\"\xff\""), `400null`, "UTF-8"},
		{chatPath, chat(`"model": "embed"`), `404"model"`, "org/chat"},
		{chatPath, chat(`"messages": []`), `400"messages"`, "at least one"},
		{chatPath, chat(`"messages": [{"role": "x"}]`), `400"messages[0].role"`, "supported"},
		{chatPath, user(`[{"type": "image_url"}]`), `400"messages[0].content[0].type"`, "image_url"},
		{chatPath, user(`"` + strings.Repeat("a", 5000) + `"`), `400"messages"`, "context_length"},
		{chatPath, user(`"` + strings.Repeat("a", 9000) + `"`), `413null`, "9000 bytes"},
		{chatPath, chat(`"n": 9`), `400"n"`, "from 1 to 8"},
		{chatPath, chat(`"max_tokens": 4097`), `400"max_tokens"`, "from 1 to 4096"},
		{chatPath, chat(`"temperature": "hot"`), `400"temperature"`, "a number"},
		{chatPath, chat(`"top_logprobs": 1`), `400"top_logprobs"`, "needs logprobs"},
		{chatPath, chat(`"logit_bias": {"1": 5}`), `400"logit_bias"`, "not supported"},
		{chatPath, chat(`"reasoning_effort": "low"`), `400"reasoning_effort"`, "not supported"},
		{chatPath, chat(`"tool_choice": "required"`), `400null`, "no tools"},
		{chatPath, chat(`"stream": true`, format+`{"type": "word"}}}`), `400null`, "word"},
		{embedPath, embed(`"input": [[1, 2]]`), `400"input"`, "a list of strings"},
		{embedPath, embed(`"input": ["a", "b", "c"]`), `400"input"`, "from 1 to 2"},
		{embedPath, embed(`"input": "a", "dimensions": 8`), `400"dimensions"`, "only be 16"},
		{embedPath, embed(`"input": "` + strings.Repeat("a ", 300) + `"`), `400null`, "300 tokens"},
		{"/v1/responses", `{}`, `404null`, "nothing at"},
	} {
		status, text := s.post(c.path, c.body)
		if fmt.Sprint(status, at(text, "error.param")) != c.want ||
			!strings.Contains(text, c.says) {
			t.Errorf("%.200s: got %d %s", c.body, status, text)
		}
	}
	form := s.request(t.Context(), http.MethodPost, chatPath, chat())
	form.Header.Set("Content-Type", "text/plain")
	status, _ := s.do(form)
	expect.Same(t, status, http.StatusUnsupportedMediaType)
}

// flood is a request whose stream is larger than any socket's buffers.
var flood = chat(endless, `"stream": true, "n": 8, "logprobs": true, "top_logprobs": 20`)

func (s server) expectToHaveGivenUp() {
	s.t.Helper()
	<-s.ended
	now := expect.Must(s.generator.ServingStatistics())
	if now.Running+now.Waiting > 0 || now.ComputedTokens >= 8*4000 {
		s.t.Errorf("got %+v", now)
	}
}

func TestAClientThatLeavesCancelsItsRequestAndFreesItsPlace(t *testing.T) {
	s := serve(t, openai.Config{MaxRequests: 1})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	response := expect.Must(s.Client().Do(s.request(ctx, http.MethodPost, chatPath, flood)))
	defer response.Body.Close()
	status, _ := s.post(chatPath, chat())
	expect.Same(t, status, http.StatusServiceUnavailable)
	<-s.ended
	leave()
	s.expectToHaveGivenUp()
	s.answer(chatPath, chat())
}

// sendRaw sends the start of a body of that length, and reads nothing.
func (s server) sendRaw(start string, length int) net.Conn {
	connection := expect.Must(net.Dial("tcp", s.Listener.Addr().String()))
	s.t.Cleanup(func() { _ = connection.Close() })
	const head = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
	expect.Must(
		fmt.Fprintf(connection, head+"Content-Length: %d\r\n\r\n%s", chatPath, length, start),
	)
	return connection
}

func TestAStalledClientIsDropped(t *testing.T) {
	s := serve(t, openai.Config{WriteTimeout: 50 * time.Millisecond})
	s.sendRaw(flood, len(flood))
	s.expectToHaveGivenUp()

	slow := serve(t, openai.Config{ReadTimeout: 50 * time.Millisecond}).sendRaw("{", 100)
	response := expect.Must(http.ReadResponse(bufio.NewReader(slow), nil))
	defer response.Body.Close()
	expect.Same(t, response.StatusCode, http.StatusRequestTimeout)
}

func TestABadConfigIsRefused(t *testing.T) {
	plain := expect.Must(models.TextGeneratorFromPretrained(tiny.Folder(t, tiny.Llama)))
	served := map[string]*models.TextGenerator{"plain": plain}
	for says, config := range map[string]openai.Config{
		"no models":        {},
		"no chat template": {Chat: served},
		"negative":         {Chat: served, MaxTokens: -1},
	} {
		if _, err := openai.NewHandler(config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

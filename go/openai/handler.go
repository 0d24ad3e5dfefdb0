// Package openai serves Wick's models over HTTP, to any client of OpenAI's API:
//
//	POST /v1/chat/completions   with streaming, tools, JSON schemas and log-probabilities
//	POST /v1/embeddings
//	GET  /v1/models and /v1/models/NAME
//
// Concurrent chats are batched, and share the KV cache. A parameter that would change the result
// and that is not implemented is refused by name.
package openai

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/wick/models"
	"example.com/wick/tokenizer"
)

// Config names the models to serve, and limits what a request may ask. A limit of 0 takes its
// default.
type Config struct {
	// Chat and Embedders map the names that clients ask for to the models.
	Chat      map[string]*models.TextGenerator
	Embedders map[string]*models.Embedder
	// APIKey, unless it is empty, must be each request's bearer token.
	APIKey string

	// MaxBodyBytes limits a request's size. The default is 4 MiB.
	MaxBodyBytes int
	// MaxTokens is the length limit of a reply, and the most that a request may ask for. The
	// default is 4,096.
	MaxTokens int
	// MaxChoices limits the parameter n. The default is 8.
	MaxChoices int
	// MaxInputs limits the texts in one request for embeddings. The default is 2,048.
	MaxInputs int
	// MaxRequests limits the requests under way, past which the status is 503. The default is 128.
	MaxRequests int
	// ReadTimeout is how long a client may take to send a request's body, and WriteTimeout how long
	// to accept each part of a response. Both default to 30 seconds.
	ReadTimeout, WriteTimeout time.Duration
}

type embedder struct {
	model     *models.Embedder
	tokenizer *tokenizer.Tokenizer
}

type handler struct {
	Config
	embedders map[string]embedder
	started   int64
	// It has an item for each request under way.
	admitted chan struct{}
}

// NewHandler returns the handler of the API, for the paths under /v1/. The models must not be freed
// or changed while it serves.
func NewHandler(config Config) (http.Handler, error) {
	if len(config.Chat)+len(config.Embedders) == 0 {
		return nil, errors.New("openai: the config has no models")
	}
	if err := config.setDefaults(); err != nil {
		return nil, err
	}
	config.Chat = maps.Clone(config.Chat)
	for name, generator := range config.Chat {
		if err := checkChatModel(generator); err != nil {
			return nil, fmt.Errorf("openai: %s cannot chat: %w", name, err)
		}
	}
	h := &handler{
		Config:    config,
		embedders: map[string]embedder{},
		started:   time.Now().Unix(),
		admitted:  make(chan struct{}, config.MaxRequests),
	}
	for name, model := range config.Embedders {
		if model == nil {
			return nil, fmt.Errorf("openai: the embedder %s is nil", name)
		}
		words, err := model.Tokenizer()
		if err != nil {
			return nil, fmt.Errorf("openai: %s cannot embed: %w", name, err)
		}
		h.embedders[name] = embedder{model, words}
	}
	return h, nil
}

func (c *Config) setDefaults() error {
	if min(c.MaxBodyBytes, c.MaxTokens, c.MaxChoices, c.MaxInputs, c.MaxRequests) < 0 ||
		min(c.ReadTimeout, c.WriteTimeout) < 0 {
		return errors.New("openai: a limit in the config is negative")
	}
	c.MaxBodyBytes = cmp.Or(c.MaxBodyBytes, 4<<20)
	c.MaxTokens = cmp.Or(c.MaxTokens, 4096)
	c.MaxChoices = cmp.Or(c.MaxChoices, 8)
	c.MaxInputs = cmp.Or(c.MaxInputs, 2048)
	c.MaxRequests = cmp.Or(c.MaxRequests, 128)
	c.ReadTimeout = cmp.Or(c.ReadTimeout, 30*time.Second)
	c.WriteTimeout = cmp.Or(c.WriteTimeout, 30*time.Second)
	return nil
}

func checkChatModel(generator *models.TextGenerator) error {
	if generator == nil {
		return errors.New("it is nil")
	}
	words, err := generator.Tokenizer()
	if err != nil {
		return err
	}
	defer words.Free()
	template, err := words.ChatTemplate()
	if err == nil && template == "" {
		return errors.New("it has no chat template")
	}
	return err
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &response{w: w, control: http.NewResponseController(w), timeout: h.WriteTimeout}
	if err := h.route(out, r); err != nil {
		out.fail(err)
	}
}

func (h *handler) route(out *response, r *http.Request) error {
	// The server reads what is left of the body before it answers, even with an error.
	if r.ContentLength != 0 {
		_ = out.control.SetReadDeadline(time.Now().Add(h.ReadTimeout))
	}
	if !h.isAuthorized(r) {
		out.w.Header().Set("WWW-Authenticate", "Bearer")
		return failure(http.StatusUnauthorized, "the API key is missing or wrong").
			withCode("invalid_api_key")
	}
	name, isModel := strings.CutPrefix(r.URL.Path, "/v1/models/")
	method, serve := http.MethodPost, h.chat
	switch {
	case r.URL.Path == "/v1/chat/completions":
	case r.URL.Path == "/v1/embeddings":
		serve = h.embed
	case r.URL.Path == "/v1/models" || isModel:
		method = http.MethodGet
	default:
		return failure(http.StatusNotFound, "there is nothing at %.100q", r.URL.Path)
	}
	switch {
	case r.Method != method:
		out.w.Header().Set("Allow", method)
		return failure(http.StatusMethodNotAllowed, "this path takes only %s", method)
	case isModel:
		return h.describeModel(out, name)
	case method == http.MethodGet:
		return h.listModels(out)
	}
	select {
	case h.admitted <- struct{}{}:
		defer func() { <-h.admitted }()
	default:
		out.w.Header().Set("Retry-After", "1")
		return failure(http.StatusServiceUnavailable, "too many requests are under way")
	}
	body, err := readBody(out, r, h.MaxBodyBytes)
	if err != nil {
		return err
	}
	return serve(r.Context(), out, body)
}

func (h *handler) isAuthorized(r *http.Request) bool {
	// Comparing hashes takes the same time whatever the key's length is.
	given := sha256.Sum256([]byte(r.Header.Get("Authorization")))
	wanted := sha256.Sum256([]byte("Bearer " + h.APIKey))
	return h.APIKey == "" || subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (h *handler) modelNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(h.Chat)), maps.Keys(h.embedders))
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *handler) modelObject(name string) object {
	return object{"id": name, "object": "model", "created": h.started, "owned_by": "wick"}
}

func (h *handler) listModels(out *response) error {
	var list []object
	for _, name := range h.modelNames() {
		list = append(list, h.modelObject(name))
	}
	return out.send(http.StatusOK, object{"object": "list", "data": list})
}

func (h *handler) describeModel(out *response, name string) error {
	if !slices.Contains(h.modelNames(), name) {
		return noSuchModel(name, "model", h.modelNames())
	}
	return out.send(http.StatusOK, h.modelObject(name))
}

// findModel reads the parameter "model". kind is what errors call the models.
func findModel[T any](body *fields, served map[string]T, kind string) (string, T) {
	var name string
	body.need("model", &name)
	model, isServed := served[name]
	if !isServed {
		body.fail(noSuchModel(name, kind, slices.Sorted(maps.Keys(served))))
	}
	return name, model
}

func noSuchModel(name, kind string, names []string) *apiError {
	err := failure(http.StatusNotFound, "there is no %s %.100q, only %q", kind, name, names)
	err.param = "model"
	return err.withCode("model_not_found")
}

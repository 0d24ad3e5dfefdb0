package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/wick"
)

// object is a JSON object in a response.
type object = map[string]any

// apiError is an error with all that OpenAI's error body says.
type apiError struct {
	status               int
	message, param, code string
}

func (e *apiError) Error() string { return e.message }

func (e *apiError) withCode(code string) *apiError {
	e.code = code
	return e
}

func failure(status int, format string, args ...any) *apiError {
	return &apiError{status: status, message: fmt.Sprintf(format, args...)}
}

// modelFaults are in the messages of the errors that the served model's own files cause. Those have
// the same kinds as the errors of a bad request.
var modelFaults = []string{
	"the weights are broken",
	"cannot read the chat template",
	"the model's settings force",
	"the settings of generation forbid",
}

// asAPIError gives an error of the library the status that says whose fault it is.
func asAPIError(err error) *apiError {
	var known *apiError
	if errors.As(err, &known) {
		return known
	}
	message := err.Error()
	// The place in the server's code means nothing to a client.
	var native *wick.Error
	if errors.As(err, &native) {
		message = native.Message
	}
	result := &apiError{status: http.StatusInternalServerError, message: message}
	isInMessage := func(part string) bool { return strings.Contains(message, part) }
	switch {
	case slices.ContainsFunc(modelFaults, isInMessage):
	case errors.Is(err, wick.ErrValue), errors.Is(err, wick.ErrFormat):
		result.status = http.StatusBadRequest
		if isInMessage("the model's context holds only") {
			result.param, result.code = "messages", "context_length_exceeded"
		}
	case errors.Is(err, context.DeadlineExceeded):
		result.status = http.StatusGatewayTimeout
	case errors.Is(err, wick.ErrMemory), errors.Is(err, wick.ErrCancelled):
		result.status = http.StatusServiceUnavailable
	}
	return result
}

func (e *apiError) body() object {
	kind := "invalid_request_error"
	if e.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{
		"message": e.message,
		"type":    kind,
		"param":   orNull(e.param),
		"code":    orNull(e.code),
	}}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// response writes one JSON value, or a stream of server-sent events.
type response struct {
	w       http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration

	isStreaming bool
	// After a write has failed, nothing more can be sent.
	isBroken bool
}

// write gives each part a deadline, so that a client that has stopped reading cannot keep its
// request's place and its pages of the KV cache.
func (r *response) write(data []byte) error {
	const partBytes = 64 << 10
	for part := range slices.Chunk(data, partBytes) {
		// A ResponseWriter that has no deadlines is left to its server's own.
		_ = r.control.SetWriteDeadline(time.Now().Add(r.timeout))
		_, err := r.w.Write(part)
		if err == nil && r.isStreaming {
			err = r.control.Flush()
		}
		if err != nil && !errors.Is(err, http.ErrNotSupported) {
			r.isBroken = true
			return err
		}
	}
	// With HTTP/2, a deadline would also end a stream that is only waiting for the model.
	if r.isStreaming {
		_ = r.control.SetWriteDeadline(time.Time{})
	}
	return nil
}

func (r *response) send(status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("X-Content-Type-Options", "nosniff")
	r.w.WriteHeader(status)
	return r.write(append(data, '\n'))
}

// event sends a value as the stream's next event. JSON has no raw line breaks, so no text of a
// user or a model can start an event of its own.
func (r *response) event(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if !r.isStreaming {
		r.isStreaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache")
	}
	return r.write(fmt.Appendf(nil, "data: %s\n\n", data))
}

func (r *response) endEvents() error {
	err := r.write([]byte("data: [DONE]\n\n"))
	// The server still has the end of the body to write.
	_ = r.control.SetWriteDeadline(time.Now().Add(r.timeout))
	return err
}

// fail reports an error, as the last event if the status has been sent.
func (r *response) fail(err error) {
	known := asAPIError(err)
	switch {
	case r.isBroken:
	case r.isStreaming:
		_ = r.event(known.body())
		_ = r.control.SetWriteDeadline(time.Now().Add(r.timeout))
	default:
		_ = r.send(known.status, known.body())
	}
}

package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/wick/examples/fashion/network"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

var picture = strings.Repeat("x", 784)

// saveBiased writes weights that give one class for any picture.
func saveBiased(t *testing.T, file string, class int) {
	model := network.New()
	bias := model.Layers()[11].(*nn.Linear).Bias().Detach()
	expect.OK(t, errors.Join(bias.Index(class).FillInPlace(1000), nn.Save(model, file)))
}

func post(ctx context.Context, s *server, path, body string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(ctx, "POST", path, strings.NewReader(body))
	s.routes().ServeHTTP(recorder, request)
	return recorder
}

func TestServer(t *testing.T) {
	const three, seven = "{\"class\":3,\"probability\":1}\n", "{\"class\":7,\"probability\":1}\n"
	file := filepath.Join(t.TempDir(), "weights")
	saveBiased(t, file, 3)
	s := expect.Must(newServer(file, 32))
	classify := func(ctx context.Context) *httptest.ResponseRecorder {
		return post(ctx, s, "/classify", picture)
	}
	expect.Same(t, classify(t.Context()).Body.String(), three)

	var callers sync.WaitGroup
	for range 32 {
		callers.Add(1)
		go func() {
			defer callers.Done()
			for range 20 {
				if got := classify(t.Context()).Body.String(); got != three && got != seven {
					t.Errorf("during the swap: %s", got)
				}
			}
		}()
	}
	saveBiased(t, file, 7)
	expect.Same(t, post(t.Context(), s, "/reload", "").Code, http.StatusOK)
	callers.Wait()

	expect.OK(t, os.Truncate(file, 100))
	expect.Same(t, post(t.Context(), s, "/reload", "").Code, http.StatusInternalServerError)
	expect.Same(t, classify(t.Context()).Body.String(), seven)
	expect.Same(t, post(t.Context(), s, "/classify", "short").Code, http.StatusBadRequest)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Same(t, classify(ended).Body.String(), "")
	for range cap(s.admitted) {
		s.admitted <- struct{}{}
	}
	expect.Same(t, classify(t.Context()).Code, http.StatusServiceUnavailable)
}

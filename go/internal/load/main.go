// Command load measures a server under overload. Many clients on the loopback address ask one
// model,
// in rounds that alternate between a handler with no limit and one behind a semaphore.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wick/models"
)

const text = "A server should answer some requests in time, rather than all of them too late."

type work func(context.Context) error

func load(task string) (work, error) {
	if task == "generate" {
		generator, err := models.TextGeneratorFromPretrained("openai-community/gpt2")
		return func(ctx context.Context) error {
			_, err := generator.Generate(ctx, text, models.WithMaxTokens(8))
			return err
		}, err
	}
	embedder, err := models.EmbedderFromPretrained("sentence-transformers/all-MiniLM-L6-v2")
	return func(ctx context.Context) error {
		_, err := embedder.Embed(ctx, []string{text})
		return err
	}, err
}

func (w work) behindSemaphore() work {
	running := make(chan struct{}, runtime.GOMAXPROCS(0))
	return func(ctx context.Context) error {
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
			return w(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w work) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/health" {
		return
	}
	if err := w(r.Context()); err != nil {
		http.Error(out, err.Error(), http.StatusInternalServerError)
	}
}

// get reports whether the server has answered before ctx was done.
func get(ctx context.Context, server *httptest.Server, path string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
	if err != nil {
		log.Fatal(err)
	}
	response, err := server.Client().Do(request)
	if err == nil {
		defer response.Body.Close()
		var body []byte
		if body, err = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s: %s", response.Status, body)
		}
	}
	if err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
	return err == nil
}

// round returns the requests that were answered in each second, and the slowest health check.
func round(w work, clients int, length time.Duration) (rate float64, slowest time.Duration) {
	server := httptest.NewServer(w)
	defer server.Close()
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = clients + 1
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	var answered atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for get(ctx, server, "/") {
				answered.Add(1)
			}
		})
	}
	for ctx.Err() == nil {
		start := time.Now()
		get(ctx, server, "/health")
		slowest = max(slowest, time.Since(start))
		time.Sleep(50 * time.Millisecond)
	}
	all.Wait()
	return float64(answered.Load()) / length.Seconds(), slowest
}

func main() {
	task := flag.String("task", "embed", "embed with MiniLM, or generate with GPT-2")
	clients := flag.Int("clients", 2000, "how many requests are made at once")
	length := flag.Duration("for", 10*time.Second, "how long a round runs")
	rounds := flag.Int("rounds", 3, "how many rounds each handler has")
	flag.Parse()
	w, err := load(*task)
	if err == nil {
		err = w(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	for range *rounds {
		rate, slowest := round(w, *clients, *length)
		limited, _ := round(w.behindSemaphore(), *clients, *length)
		fmt.Printf("%.1f requests a second, and %.1f behind a semaphore: ratio %.2f. "+
			"The slowest health check took %v. Go has made %d threads.\n",
			rate, limited, rate/limited, slowest.Round(time.Millisecond),
			pprof.Lookup("threadcreate").Count())
	}
}

// Command server classifies images over HTTP, for many callers at once, from one model.
//
//	POST /classify   the 784 bytes of a 28 x 28 grayscale image
//	POST /reload     reads the weights file again, with no pause in the answers
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/wick"
	"example.com/wick/examples/fashion/network"
	"example.com/wick/nn"
)

type server struct {
	weights string
	model   atomic.Pointer[nn.Sequential]
	// The model's calls queue for the cores by themselves. This bounds that queue, so that an
	// overloaded server refuses requests at once instead of answering them too late.
	admitted chan struct{}
}

func newServer(weights string, mostRequests int) (*server, error) {
	s := &server{weights: weights, admitted: make(chan struct{}, mostRequests)}
	return s, s.load()
}

// load swaps in a new model. Requests in flight finish with the old one, which is then garbage
// collected.
func (s *server) load() error {
	model := network.New()
	if err := errors.Join(nn.Load(model, s.weights), nn.ForInference(model)); err != nil {
		return err
	}
	s.model.Store(model)
	return nil
}

func (s *server) reload(w http.ResponseWriter, _ *http.Request) {
	if err := s.load(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

type answer struct {
	Class       int     `json:"class"`
	Probability float32 `json:"probability"`
}

func (s *server) classify(w http.ResponseWriter, r *http.Request) {
	pixels, err := io.ReadAll(http.MaxBytesReader(w, r.Body, network.Side*network.Side))
	if err != nil || len(pixels) != network.Side*network.Side {
		http.Error(w, "the body must be the 784 bytes of a picture", http.StatusBadRequest)
		return
	}
	select {
	case s.admitted <- struct{}{}:
		defer func() { <-s.admitted }()
	default:
		http.Error(w, "too many requests are waiting", http.StatusServiceUnavailable)
		return
	}

	var result answer
	err = wick.Infer(r.Context(), func() (err error) {
		x := network.Input(wick.FromSlice(pixels, wick.Shape{len(pixels)}))
		probability, class := s.model.Load().Forward(x).Softmax(1).MaxDim(1)
		if result.Class, err = wick.Item[int](class); err != nil {
			return err
		}
		result.Probability, err = wick.Item[float32](probability)
		return err
	}, wick.WithThreads(1))
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		err = json.NewEncoder(w).Encode(result)
	}
	if err != nil && !errors.Is(err, wick.ErrCancelled) {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /classify", s.classify)
	mux.HandleFunc("POST /reload", s.reload)
	return mux
}

func main() {
	weights := flag.String(
		"weights",
		"fashion.safetensors",
		"from the fashion example, or from wick train",
	)
	address := flag.String("listen", "localhost:8080", "where to listen")
	flag.Parse()
	s, err := newServer(*weights, 256)
	if err != nil {
		log.Fatal(err)
	}
	web := &http.Server{Addr: *address, Handler: s.routes(), ReadTimeout: 10 * time.Second}
	log.Fatal(web.ListenAndServe())
}

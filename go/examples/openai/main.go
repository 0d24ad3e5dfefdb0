// Command openai serves a chat model and an embedder to any client of OpenAI's API. It listens on
// loopback unless -listen says otherwise. If WICK_API_KEY is set, clients must send that key.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"time"

	"example.com/wick/hub"
	"example.com/wick/models"
	"example.com/wick/openai"
)

// must ends the command on an error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// find returns a model's folder or file, which it downloads if the name is not a path.
func find(name string) string {
	if _, err := os.Stat(name); err == nil {
		return name
	}
	return must(hub.Download(context.Background(), name, hub.WithUpdate(false)))
}

// localOnly refuses a request for any host name but localhost. A web page can reach a server on
// loopback by pointing its own name there, which is known as DNS rebinding.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if _, err := netip.ParseAddr(host); err != nil && host != "localhost" {
			http.Error(w, "without WICK_API_KEY, the host must be localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func main() {
	chat := flag.String("chat", "HuggingFaceTB/SmolLM2-135M-Instruct", "the chat model, or nothing")
	embed := flag.String(
		"embed",
		"sentence-transformers/all-MiniLM-L6-v2",
		"the embedder, or nothing",
	)
	address := flag.String("listen", "127.0.0.1:8080", "where to listen")
	flag.Parse()

	config := openai.Config{APIKey: os.Getenv("WICK_API_KEY")}
	if *chat != "" {
		generator := must(models.TextGeneratorFromPretrained(find(*chat)))
		config.Chat = map[string]*models.TextGenerator{*chat: generator}
	}
	if *embed != "" {
		embedder := must(models.EmbedderFromPretrained(find(*embed)))
		config.Embedders = map[string]*models.Embedder{*embed: embedder}
	}
	handler := must(openai.NewHandler(config))

	listener := must(net.Listen("tcp", *address))
	if config.APIKey == "" && listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = localOnly(handler)
	} else if config.APIKey == "" {
		log.Print(
			"WICK_API_KEY is not set, so anyone who can reach this address can use the models",
		)
	}
	log.Printf("listening on http://%s/v1", listener.Addr())
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	log.Fatal(server.Serve(listener))
}

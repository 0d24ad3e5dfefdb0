package hub_test

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/wick"
	"example.com/wick/hub"
	"example.com/wick/models"
)

const (
	name    = "org/net"
	commit  = "0123456789abcdef0123456789abcdef01234567"
	token   = "hf_madeUpForTheseTests"
	weights = "model.safetensors"
)

var files = map[string][]byte{
	"config.json": []byte("{}"),
	weights:       bytes.Repeat([]byte("0123456"), 40_000),
}

// server is a hub on the loopback interface, with one model.
type server struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []*http.Request
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[path.Base(r.URL.Path)]))
}

func serveTree(w http.ResponseWriter, _ *http.Request) {
	type object = map[string]any
	gitHash := fmt.Sprintf("%x", sha1.Sum([]byte("blob 2\x00{}")))
	lfs := object{
		"size": len(files[weights]),
		"oid":  fmt.Sprintf("%x", sha256.Sum256(files[weights])),
	}
	_ = json.NewEncoder(w).Encode([]object{
		{"type": "file", "path": "config.json", "size": 2, "oid": gitHash},
		{"type": "file", "path": weights, "lfs": lfs},
	})
}

// newServer starts a server with listen, and has it answer for the weights with serveWeights.
func newServer(
	t *testing.T,
	listen func(http.Handler) *httptest.Server,
	serveWeights http.HandlerFunc,
) *server {
	t.Helper()
	routes := http.NewServeMux()
	routes.HandleFunc(
		"/api/models/org/net/revision/",
		func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]string{"sha": commit})
		},
	)
	routes.HandleFunc("/api/models/org/net/tree/"+commit, serveTree)
	routes.HandleFunc("/org/net/resolve/"+commit+"/config.json", serveFile)
	routes.HandleFunc("/org/net/resolve/"+commit+"/"+weights, serveWeights)
	s := &server{}
	s.Server = listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r)
		s.mutex.Unlock()
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// use makes the server the hub, with an empty cache and no token.
func (s *server) use(t *testing.T) *server {
	t.Helper()
	for _, variable := range os.Environ() {
		key, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(key, "HF_") || strings.HasPrefix(key, "HUGGING") {
			t.Setenv(key, "")
		}
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	home := t.TempDir()
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_ENDPOINT", s.URL)
	// A library that did not see these variables would ask the real hub.
	if _, err := models.Find(name); err == nil || !strings.Contains(err.Error(), home) {
		t.Fatalf("the library does not look in %s: %v", home, err)
	}
	return s
}

func newHub(t *testing.T, serveWeights http.HandlerFunc) *server {
	t.Helper()
	return newServer(t, httptest.NewServer, serveWeights).use(t)
}

// seen returns a header of each request whose path ends in suffix.
func (s *server) seen(suffix, header string) (values []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, request := range s.requests {
		if strings.HasSuffix(request.URL.Path, suffix) {
			values = append(values, request.Header.Get(header))
		}
	}
	return values
}

// sendStart sends the first bytes of the weights, as if the rest would follow.
func sendStart(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(files[weights])))
	_, _ = w.Write(files[weights][:1000])
	w.(http.Flusher).Flush()
}

func download(t *testing.T, options ...hub.DownloadOption) string {
	t.Helper()
	folder, err := hub.Download(t.Context(), name, options...)
	if err != nil {
		t.Error(err)
	}
	for file, want := range files {
		if got, err := os.ReadFile(filepath.Join(folder, file)); !bytes.Equal(got, want) {
			t.Errorf("%s has %d bytes that are not the hub's: %v", file, len(got), err)
		}
	}
	return folder
}

func wantFailure(t *testing.T, err, kind error, message string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), message) {
		t.Fatalf("got %v, want %v with %q", err, kind, message)
	}
	if strings.Contains(err.Error(), token) {
		t.Errorf("the token is in %v", err)
	}
	if folder, err := models.Find(name); err == nil {
		t.Errorf("a failed download has left the model %s", folder)
	}
}

func wantValues(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyDownloadConnects(t *testing.T) {
	server := newHub(t, serveFile)
	_, err := models.EmbedderFromPretrained(name)
	wantFailure(t, err, wick.ErrIO, "hub.Download")
	wantValues(t, server.seen("", "Host"))

	var last hub.Progress
	folder := download(t, hub.WithProgress(func(p hub.Progress) { last = p }))
	if want := (hub.Progress{File: weights, Done: 280_002, Total: 280_002}); last != want {
		t.Errorf("the last progress is %v, want %v", last, want)
	}
	if found, err := models.Find(name); found != folder {
		t.Errorf("Find gives %q and %v, want %q", found, err, folder)
	}
	download(t, hub.WithUpdate(false))
	wantValues(t, server.seen("/main", "Range"), "")
	server.Close()
	download(t)
}

func TestARevisionWithoutWeights(t *testing.T) {
	server := newHub(t, serveFile)
	folder, err := hub.Download(t.Context(), name, hub.WithRevision("v1"), hub.WithWeights(false))
	if found, _ := models.Find(name + "@v1"); err != nil || found != folder {
		t.Errorf("Find gives %q, and Download %q and %v", found, folder, err)
	}
	wantValues(t, server.seen(weights, "Range"))
}

func TestOfflineAndBadNamesMakeNoRequest(t *testing.T) {
	server := newHub(t, serveFile)
	_, err := hub.Download(t.Context(), "../net")
	wantFailure(t, err, wick.ErrValue, "[OWNER/]NAME")
	t.Setenv("HF_HUB_OFFLINE", "1")
	_, err = hub.Download(t.Context(), name)
	wantFailure(t, err, wick.ErrIO, "HF_HUB_OFFLINE")
	wantValues(t, server.seen("", "Host"))
}

// Go's own client would pass the token on, because the host is the same.
func TestTheTokenStaysAtTheHubsPort(t *testing.T) {
	store := newServer(t, httptest.NewServer, serveFile)
	server := newHub(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, store.URL+r.URL.Path, http.StatusFound)
	})
	download(t, hub.WithToken(token))
	wantValues(t, server.seen(weights, "Authorization"), "Bearer "+token)
	wantValues(t, store.seen("", "Authorization"), "")
}

func TestErrorsHideSignaturesAndTheToken(t *testing.T) {
	store := newServer(t, httptest.NewServer, func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	})
	newHub(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, store.URL+r.URL.Path+"?signature="+token, http.StatusFound)
	})
	_, err := hub.Download(t.Context(), name)
	wantFailure(t, err, wick.ErrIO, "the connection to "+store.Listener.Addr().String())

	newHub(t, func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := w.(http.Hijacker).Hijack()
		_, _ = fmt.Fprintf(connection, "%s\r\n\r\n", token)
		_ = connection.Close()
	})
	_, err = hub.Download(t.Context(), name, hub.WithToken(token))
	wantFailure(t, err, wick.ErrIO, "[token]")
}

func TestAClientOfOnesOwn(t *testing.T) {
	server := newServer(t, httptest.NewTLSServer, serveFile).use(t)
	_, err := hub.Download(t.Context(), name)
	wantFailure(t, err, wick.ErrIO, "certificate")
	download(t, hub.WithClient(server.Client()))
}

func TestACancelledDownloadIsResumed(t *testing.T) {
	server := newHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			serveFile(w, r)
			return
		}
		sendStart(w)
		for next := 1000; r.Context().Err() == nil; next++ {
			time.Sleep(10 * time.Millisecond)
			_, _ = w.Write(files[weights][next : next+1])
			w.(http.Flusher).Flush()
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := hub.Download(ctx, name, hub.WithProgress(func(p hub.Progress) {
		if p.Done > 2 {
			cancel()
		}
	}))
	wantFailure(t, err, context.Canceled, "cancelled")
	download(t)
	if ranges := server.seen(weights, "Range"); len(ranges) != 2 || ranges[1] == "" {
		t.Errorf("the requests have the ranges %q", ranges)
	}
}

func TestABrokenOrSilentConnectionIsResumed(t *testing.T) {
	for _, isSilent := range []bool{false, true} {
		server := newHub(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				serveFile(w, r)
				return
			}
			sendStart(w)
			if isSilent {
				<-r.Context().Done()
			}
		})
		t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
		download(t)
		wantValues(t, server.seen(weights, "Range"), "", "bytes=1000-")
	}
}

func TestWrongBytesAreRefused(t *testing.T) {
	newHub(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, len(files[weights])))
	})
	_, err := hub.Download(t.Context(), name)
	wantFailure(t, err, wick.ErrFormat, "does not have the hash")
}

func TestGoroutinesShareOneDownload(t *testing.T) {
	server := newHub(t, serveFile)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { download(t) })
	}
	group.Wait()
	wantValues(t, server.seen(weights, "Range"), "")
}

// Package hub downloads models from the Hugging Face Hub into the cache that package models reads,
// and that Python's libraries share. No other package opens a connection.
//
// It honours HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE and the variables that place the cache.
package hub

import (
	"context"
	"net/http"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Progress is how far a download has come.
type Progress struct {
	// File is the path within the model of the file that is being fetched.
	File string
	// Done and Total count the bytes of all the files that the cache lacked.
	Done, Total int64
}

// WithRevision names a branch, a tag or a commit. The default is what follows "@" in the model's
// name, or else "main".
func WithRevision(revision string) option.HubWithRevision {
	return option.New[option.HubWithRevision]("revision", revision)
}

// WithToken gives access to a private or gated model. The default is HF_TOKEN, or else the token
// that `hf auth login` has saved. Only the hub's own host is sent it.
func WithToken(token string) option.HubWithToken {
	return option.New[option.HubWithToken]("token", token)
}

// WithWeights sets whether the weights are fetched, which a tokenizer does not need. The default is
// true.
func WithWeights(fetch bool) option.HubWithWeights {
	return option.New[option.HubWithWeights]("weights", fetch)
}

// WithUpdate sets whether a branch that is in the cache moves on to the hub's newest commit. The
// default is true. With false, a copy that is known to be complete needs no connection.
func WithUpdate(update bool) option.HubWithUpdate {
	return option.New[option.HubWithUpdate]("update", update)
}

// WithClient makes the requests with that client, in place of [http.DefaultClient]. Its
// CheckRedirect is not used, because Wick follows redirects itself.
func WithClient(client *http.Client) option.HubWithClient {
	return option.New[option.HubWithClient]("client", client)
}

// WithProgress has report called about ten times a second while files are fetched, and at the end
// of each. The download waits for it.
func WithProgress(report func(Progress)) option.HubWithProgress {
	return option.New[option.HubWithProgress]("progress", report)
}

// Download fetches the files of a model that Wick needs, and returns their folder in the cache. The
// name "OWNER/NAME/FILE" chooses a GGUF or an ONNX file, whose path is then returned. A complete
// copy in the cache is also returned if the hub cannot be reached, or if HF_HUB_OFFLINE is set.
// It stops once ctx is done, and the next call resumes. Any number of goroutines and processes may
// download a model at once.
//
// Options: [WithRevision], [WithToken], [WithWeights], [WithUpdate], [WithClient], [WithProgress].
func Download(ctx context.Context, name string, options ...DownloadOption) (string, error) {
	own, native := option.Split(option.List(options), "client", "progress")
	web := &transport{ctx: ctx, name: name}
	defer web.abandon()
	err := option.Read(own, map[string]any{"client": &web.client, "progress": &web.report})
	if err != nil {
		return "", err
	}

	var folder string
	err = wick.Cancellable(ctx, func() error {
		closure := abi.Closure(web.answer)
		if err, failed := closure.(error); failed {
			return err
		}
		defer closure.(*abi.Object).Free()
		native = append(native, option.Set("transport", closure))
		return core.Pack(native, nil, func(arguments abi.Arguments) (err error) {
			folder, err = abi.Download(name, arguments)
			return err
		})
	})
	return folder, err
}

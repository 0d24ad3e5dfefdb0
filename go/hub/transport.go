package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unsafe"

	"example.com/wick/internal/abi"
)

// transport answers the requests of one download, as wick/models/download.h describes.
type transport struct {
	ctx    context.Context //nolint:containedctx // It lives for one call of Download.
	name   string
	client *http.Client
	report func(Progress)

	// These belong to the request that is open.
	body    io.ReadCloser
	cancel  context.CancelFunc
	host    string
	timeout time.Duration
}

func (t *transport) answer(frame abi.Frame) error {
	var request abi.CDownloadRequest
	if err := abi.GetDownloadRequest(&request); err != nil {
		return err
	}
	buffer := unsafe.Slice((*byte)(request.Buffer.Pointer()), request.Count)
	var number int
	var err error
	switch request.Kind {
	case abi.DownloadGet:
		t.timeout = time.Duration(request.TimeoutSeconds) * time.Second
		number, err = t.get(abi.Text(request.Url), abi.Text(request.Headers), buffer)
	case abi.DownloadRead:
		number, err = t.read(buffer)
	case abi.DownloadProgress:
		if t.report != nil {
			done, total := int64(request.DoneBytes), int64(request.TotalBytes)
			t.report(Progress{abi.Text(request.File), done, total})
		}
		return nil
	}
	if err != nil {
		return t.explain(err)
	}
	return frame.ReturnNumber(float64(number))
}

func (t *transport) abandon() {
	if t.cancel != nil {
		t.cancel()
	}
	if t.body != nil {
		_ = t.body.Close()
	}
	t.body, t.cancel = nil, nil
}

// inTime calls wait, and cancels the request if the server is silent for too long.
func (t *transport) inTime(wait func() error) error {
	timer := time.AfterFunc(t.timeout, t.cancel)
	err := wait()
	if !timer.Stop() {
		return fmt.Errorf("it has sent nothing for %v: %w", t.timeout, os.ErrDeadlineExceeded)
	}
	return err
}

// get sends a request, copies the response's headers to answer, and returns its status.
func (t *transport) get(address, headers string, answer []byte) (int, error) {
	t.abandon()
	var ctx context.Context
	ctx, t.cancel = context.WithCancel(t.ctx)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return 0, err
	}
	t.host = request.URL.Host
	for line := range strings.Lines(headers) {
		name, value, _ := strings.Cut(line, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	client := *cmp.Or(t.client, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}

	var status int
	var lines bytes.Buffer
	err = t.inTime(func() error {
		response, err := client.Do(request) //nolint:bodyclose // abandon closes it.
		if err != nil {
			return err
		}
		t.body, status = response.Body, response.StatusCode
		return response.Header.Write(&lines)
	})
	if err == nil && copy(answer, lines.Bytes()) < lines.Len() {
		err = fmt.Errorf("its headers have over %d bytes", len(answer))
	}
	return status, err
}

// read fills the library's own buffer, and returns 0 only at the end of the body.
func (t *transport) read(buffer []byte) (count int, err error) {
	err = t.inTime(func() (err error) {
		count, err = io.ReadAtLeast(t.body, buffer, 1)
		return err
	})
	if errors.Is(err, io.EOF) {
		return 0, nil
	}
	return count, err
}

func (t *transport) explain(err error) error {
	if t.ctx.Err() != nil {
		return abi.Fail(abi.ErrCancelled, "it was cancelled")
	}
	// The whole URL would show the signature that gives access to a private file.
	if request := new(*url.Error); errors.As(err, request) {
		err = (*request).Err
	}
	const complaint = "%w: cannot download %s: the connection to %s failed: %w"
	return fmt.Errorf(complaint, abi.ErrIO, t.name, t.host, err)
}

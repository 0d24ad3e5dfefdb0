// Package modelfs serves an [fs.FS] to the models library, as wick/models/files.h describes.
package modelfs

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Option is the name of the setting that holds the file system.
const Option = "files"

// Load returns the result of load, which reads the model of that name. If the options have a file
// system, load gets a closure that serves it in its place.
func Load[T any](
	name string,
	options []option.Setting,
	load func([]option.Setting) (T, error),
) (T, error) {
	given, others := option.Split(options, Option)
	if len(given) == 0 {
		return load(options)
	}
	var none T
	files, isFS := given[len(given)-1].Value.(fs.FS)
	if value := reflect.ValueOf(files); !isFS || value.Kind() == reflect.Pointer && value.IsNil() {
		return none, abi.Fail(abi.ErrValue, "cannot load %s: the file system is nil", name)
	}
	if !fs.ValidPath(name) {
		const complaint = `%q is no valid path in an fs.FS, such as "models/bert" or "."`
		return none, causedError{abi.Fail(abi.ErrValue, complaint, name), fs.ErrInvalid}
	}

	serving := &server{files: files}
	// The model keeps the callbacks among its arguments, but must not keep the file system.
	defer func() { *serving = server{} }()
	closure := abi.Closure(serving.answer)
	if err, failed := closure.(error); failed {
		return none, err
	}
	defer closure.(*abi.Object).Free()
	loaded, err := load(append(others, option.Set(Option, closure)))
	return loaded, serving.explain(err)
}

// causedError is an error of Wick's that also matches its cause.
type causedError struct {
	error
	cause error
}

func (e causedError) Unwrap() []error { return []error{e.error, e.cause} }

// server answers the requests of one load.
type server struct {
	files fs.FS
	// The library also asks for optional files, so only it can tell which absence is an error.
	missing []fs.PathError
}

func (s *server) answer(frame abi.Frame) error {
	var request abi.CFileRequest
	if err := abi.GetFileRequest(&request); err != nil {
		return err
	}
	name := abi.Text(request.Path)
	if request.Contents != 0 {
		return s.read(name, unsafe.Slice((*byte)(request.Contents.Pointer()), request.Count))
	}
	info, err := fs.Stat(s.files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.missing = append(s.missing, fs.PathError{Path: name, Err: err})
		return nil
	case err != nil:
		return unreadable(name, err)
	case !info.Mode().IsRegular():
		return unreadable(name, errors.New("it is not a regular file"))
	}
	return frame.ReturnNumber(float64(info.Size()))
}

// read fills the library's own buffer, so that Go's heap never holds a copy of the weights.
func (s *server) read(name string, contents []byte) error {
	file, err := s.files.Open(name)
	if err != nil {
		return unreadable(name, err)
	}
	defer file.Close()
	count, err := io.ReadFull(file, contents)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		const complaint = "%w: %s is cut off after %d of its %d bytes: %w"
		return fmt.Errorf(complaint, abi.ErrFormat, name, count, len(contents), err)
	}
	if err != nil {
		return unreadable(name, err)
	}
	// A zip archive verifies a checksum only when a read reaches the end.
	switch _, err = io.ReadFull(file, make([]byte, 1)); {
	case err == nil:
		return unreadable(name, fmt.Errorf("it has more than the %d bytes that Stat gives", count))
	case !errors.Is(err, io.EOF):
		return unreadable(name, err)
	}
	return nil
}

func unreadable(name string, cause error) error {
	return fmt.Errorf("%w: cannot read %s: %w", abi.ErrIO, name, cause)
}

// explain adds the file system's own error to the library's report of a missing file.
func (s *server) explain(err error) error {
	failure, native := err.(*abi.Error) //nolint:errorlint // A wrapped one is the file system's.
	if !native || !errors.Is(failure, abi.ErrIO) {
		return err
	}
	for _, missing := range slices.Backward(s.missing) {
		if !strings.HasSuffix(failure.Message, path.Base(missing.Path)) {
			continue
		}
		_, embedded := s.files.(embed.FS)
		rooted := "/" + missing.Path
		if embedded && (strings.Contains(rooted, "/.") || strings.Contains(rooted, "/_")) {
			failure.Message += `: go:embed leaves out names that start with "." or "_", ` +
				`unless its pattern starts with "all:"`
		}
		return causedError{failure, missing.Err}
	}
	return err
}

// Package expect has the checks that the module's tests share.
package expect

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"example.com/wick"
)

// Must returns the value, or panics.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err returns the error of a value and error pair.
func Err[T any](_ T, err error) error { return err }

// OK stops the test on an error.
func OK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Same checks that two values are deeply equal.
func Same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Values compares a tensor's elements.
func Values(t *testing.T, x *wick.Tensor, want ...float64) {
	t.Helper()
	got, err := wick.Values[float64](x)
	OK(t, err)
	Same(t, got, want)
}

// Fails checks an error's kind, and that its message contains a text.
func Fails(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

// Symlink makes a symbolic link. It skips the test on a Windows that does not allow one, and on
// wine, which only pretends to make it.
func Symlink(t *testing.T, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Readlink(link)
	}
	if err != nil && runtime.GOOS == "windows" {
		t.Skip(err)
	}
	OK(t, err)
}

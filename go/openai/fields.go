package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"os"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
)

// fields is a JSON object of a request, whose members are taken one by one. A null counts as
// absent. The first failure anywhere in the request is kept, with the name of its parameter.
type fields struct {
	// The start of its members' names in errors, such as "messages[0].".
	prefix string
	rest   map[string]json.RawMessage
	first  *error
}

func readBody(out *response, r *http.Request, mostBytes int) (*fields, error) {
	// A web page can post any other type to a local server, without its browser asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		const complaint = "the Content-Type must be application/json"
		return nil, failure(http.StatusUnsupportedMediaType, complaint)
	}
	data, err := io.ReadAll(http.MaxBytesReader(out.w, r.Body, int64(mostBytes)))
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		const complaint = "the request is larger than the limit of %d bytes"
		return nil, failure(http.StatusRequestEntityTooLarge, complaint, mostBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, failure(http.StatusRequestTimeout, "the body took too long to arrive")
	case err != nil:
		return nil, failure(http.StatusBadRequest, "the body cannot be read: %v", err)
	case !utf8.Valid(data):
		return nil, failure(http.StatusBadRequest, "the body is not valid UTF-8")
	}
	// The server goes on reading, to see the client leave, and a timeout there would cancel us.
	_ = out.control.SetReadDeadline(time.Time{})
	body := &fields{first: new(error)}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, &body.rest); errors.As(err, &syntax) {
		return nil, failure(http.StatusBadRequest, "the body is not valid JSON: %v", err)
	} else if err != nil {
		return nil, failure(http.StatusBadRequest, "the body must be a JSON object")
	}
	return body, nil
}

func (f *fields) err() error { return *f.first }

func (f *fields) fail(err error) { *f.first = cmp.Or(*f.first, err) }

// refuse notes a failure whose message starts with the member's name.
func (f *fields) refuse(name, format string, args ...any) {
	param := fmt.Sprintf("%s%.100s", f.prefix, name)
	err := failure(http.StatusBadRequest, "%s %s", param, fmt.Sprintf(format, args...))
	err.param = param
	f.fail(err)
}

// startsWith reports whether a member's JSON starts with a byte, such as the quote of a string.
func (f *fields) startsWith(name string, first byte) bool {
	return len(f.rest[name]) > 0 && f.rest[name][0] == first
}

// take decodes a member, and reports whether it was there and of the right type.
func (f *fields) take(name string, target any) bool {
	value := f.rest[name]
	delete(f.rest, name)
	if value == nil || string(value) == "null" {
		return false
	}
	if err := json.Unmarshal(value, target); err != nil {
		f.refuse(name, "must be %s", describe(target))
		return false
	}
	return true
}

func describe(target any) string {
	switch target.(type) {
	case *bool:
		return "true or false"
	case *int, *int64:
		return "an integer"
	case *float64:
		return "a number"
	case *string:
		return "a string"
	case *[]string:
		return "a string or a list of strings"
	case *[]json.RawMessage:
		return "a list"
	}
	return "an object"
}

func (f *fields) need(name string, target any) {
	if !f.take(name, target) {
		f.refuse(name, "is required")
	}
}

func takeWithin[T int | float64](f *fields, name string, least, most T) (value T, isGiven bool) {
	isGiven = f.take(name, &value)
	if isGiven && (value < least || value > most) {
		f.refuse(name, "must be from %v to %v, not %v", least, most, value)
	}
	return value, isGiven
}

// takeTexts takes one string, or a list of them.
func (f *fields) takeTexts(name string) (texts []string) {
	if f.startsWith(name, '"') {
		texts = []string{""}
		f.take(name, &texts[0])
	} else {
		f.take(name, &texts)
	}
	if slices.Contains(texts, "") {
		f.refuse(name, "cannot have an empty string")
	}
	return texts
}

// takeOneOf takes a string that must be one of the choices, of which the first is the default.
func (f *fields) takeOneOf(name string, choices ...string) string {
	choice := choices[0]
	if f.take(name, &choice) && !slices.Contains(choices, choice) {
		f.refuse(name, "is %.100q, but only %q are supported", choice, choices)
	}
	return choice
}

// takeObject takes a member that is an object. An absent one has no members.
func (f *fields) takeObject(name string) *fields {
	inner := &fields{prefix: f.prefix + name + ".", first: f.first}
	f.take(name, &inner.rest)
	return inner
}

// takeObjects calls visit with each object of a list, until there is a failure.
func (f *fields) takeObjects(name string, visit func(*fields)) {
	var items []json.RawMessage
	f.take(name, &items)
	for i := 0; i < len(items) && f.err() == nil; i++ {
		place := fmt.Sprintf("%s[%d]", name, i)
		holder := fields{f.prefix, map[string]json.RawMessage{place: items[i]}, f.first}
		visit(holder.takeObject(place))
	}
}

// allowOnly refuses a member that is not implemented, unless it has one of the JSON values that
// turn it off.
func (f *fields) allowOnly(name string, neutral ...string) {
	var value any
	isNeutral := func(text string) bool {
		var off any
		return json.Unmarshal([]byte(text), &off) == nil && reflect.DeepEqual(value, off)
	}
	if f.take(name, &value) && !slices.ContainsFunc(neutral, isNeutral) {
		f.refuse(name, "is not supported by this server")
	}
}

// finish refuses any member that has not been taken, other than those that change no result.
func (f *fields) finish(ignored ...string) {
	for _, name := range slices.Sorted(maps.Keys(f.rest)) {
		if !slices.Contains(ignored, name) {
			f.allowOnly(name)
		}
	}
}

package goroutine

import (
	"context"
	"reflect"
	"runtime/pprof"
	"strings"
	"sync"
	"unsafe"
)

// The profiler's labels are the only word that a new goroutine takes from the one that starts it.

//go:linkname getLabels runtime/pprof.runtime_getProfLabel
func getLabels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(labels unsafe.Pointer)

// labelSet has the layout of pprof's own set.
type labelSet struct{ list []struct{ key, value string } }

// Inherited is a value that goroutines take from the one that starts them, and keep for life. It is
// a real profiler label, whose text lies in the same allocation as the value. So the garbage
// collector keeps the value exactly as long as some goroutine has the label.
type Inherited[T any] struct{ key string }

// NewInherited takes the label's key.
func NewInherited[T any](key string) Inherited[T] {
	// The copy has an address of its own, which tells this label from any other with the same key.
	return Inherited[T]{strings.Clone(key)}
}

type labelled[T any] struct {
	text  [16]byte
	value T
}

// Get returns this goroutine's value, or nil if it has none.
func (i Inherited[T]) Get() *T {
	labels := (*labelSet)(getLabels())
	if labels == nil {
		return nil
	}
	for _, label := range labels.list {
		if unsafe.StringData(label.key) == unsafe.StringData(i.key) {
			return &(*labelled[T])(unsafe.Pointer(unsafe.StringData(label.value))).value
		}
	}
	return nil
}

// Bequest undoes a Set.
type Bequest struct{ before, after unsafe.Pointer }

// Set adds the value to this goroutine's labels. Profiles show it as the name, which is not empty.
func (i Inherited[T]) Set(name string, value T) Bequest {
	held := &labelled[T]{value: value}
	text := unsafe.String(&held.text[0], copy(held.text[:], name))
	before := getLabels()
	pprof.SetGoroutineLabels(pprof.WithLabels(contextOf(before), pprof.Labels(i.key, text)))
	return Bequest{before, getLabels()}
}

// End restores the goroutine's labels, unless the program has set others meanwhile.
func (b Bequest) End() {
	if getLabels() == b.after {
		setLabels(b.before)
	}
}

// answering is a context that has one value, under every key.
type answering struct {
	context.Context
	value any
	asked *any
}

func (a answering) Value(key any) any {
	if a.asked != nil {
		*a.asked = key
	}
	return a.value
}

// labelSetType finds pprof's private type, as the type of what it stores in a context.
var labelSetType = sync.OnceValue(func() reflect.Type {
	var key any
	ctx := pprof.WithLabels(answering{Context: context.Background(), asked: &key}, pprof.Labels())
	if stored := reflect.TypeOf(ctx.Value(key)); stored != nil && stored.Kind() == reflect.Pointer {
		return stored.Elem()
	}
	return reflect.TypeFor[struct{}]()
})

// contextOf returns a context in which pprof finds these labels.
func contextOf(labels unsafe.Pointer) context.Context {
	if labels == nil {
		return context.Background()
	}
	return answering{context.Background(), reflect.NewAt(labelSetType(), labels).Interface(), nil}
}

func hasLayoutOfLabelSet(t reflect.Type) bool {
	for t.Kind() == reflect.Struct && t.NumField() == 1 {
		t = t.Field(0).Type
	}
	if t.Kind() != reflect.Slice || t.Elem().Kind() != reflect.Struct || t.Elem().NumField() != 2 {
		return false
	}
	pair := t.Elem()
	return pair.Field(0).Type.Kind() == reflect.String && pair.Field(1).Type == pair.Field(0).Type
}

// labelFault tries labels out, and says what no longer holds, if anything.
func labelFault() string {
	if !hasLayoutOfLabelSet(labelSetType()) {
		return "the layout of the profiler's labels has changed"
	}
	first, second := NewInherited[int]("first"), NewInherited[int]("second")
	defer first.Set("trial", 1).End()
	defer second.Set("trial", 2).End()
	parent := current()
	faults := make(chan string)
	go func() {
		one, two := first.Get(), second.Get()
		switch {
		case current() == parent:
			faults <- "goroutines have no address of their own"
		case one == nil || two == nil || *one != 1 || *two != 2:
			faults <- "goroutines do not inherit the profiler's labels unchanged"
		default:
			faults <- ""
		}
	}()
	return <-faults
}

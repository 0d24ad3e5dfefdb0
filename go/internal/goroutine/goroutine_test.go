package goroutine

import (
	"reflect"
	"runtime"
	"sync"
	"testing"
	"weak"
)

func TestThisGoPassesTheCheck(t *testing.T) {
	if err := Check(); err != nil {
		t.Error(err)
	}
}

func TestTheCheckRefusesOtherLayoutsOfLabels(t *testing.T) {
	type pair struct{ Key, Value string }
	for _, other := range []any{
		map[string]string{},
		struct {
			list  []pair
			count int
		}{},
		struct{ list []*pair }{},
		struct{ list []struct{ key, value []byte } }{},
	} {
		if hasLayoutOfLabelSet(reflect.TypeOf(other)) {
			t.Errorf("%T has passed", other)
		}
	}
}

func TestEachGoroutineHasItsOwnValue(t *testing.T) {
	var local Local[int]
	var written, read sync.WaitGroup
	const count = 5000
	written.Add(count)
	read.Add(count)
	for i := range count {
		go func() {
			defer read.Done()
			*local.Claim() = i
			written.Done()
			written.Wait()
			if Number() != numberInTraceback() {
				t.Errorf("goroutine %d has the number %d", numberInTraceback(), Number())
			}
			if got := *local.Find(); got != i {
				t.Errorf("goroutine %d has %d", i, got)
			}
		}()
	}
	read.Wait()
	if local.Find() != nil {
		t.Error("a goroutine that claimed no value has one")
	}
}

func TestAnInheritedValueIsCollectedWithItsLabel(t *testing.T) {
	inherited := NewInherited[int]("test")
	bequest := inherited.Set("name", 7)
	value := weak.Make(inherited.Get())
	runtime.GC()
	if value.Value() == nil || *inherited.Get() != 7 {
		t.Fatal("the value is gone while its label is set")
	}
	bequest.End()
	runtime.GC()
	if inherited.Get() != nil || value.Value() != nil {
		t.Error("the value has outlived its label")
	}
}

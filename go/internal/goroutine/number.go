package goroutine

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"unsafe"
)

// Number returns the number that tracebacks show, which is never reused. It is 0 if [Check] fails.
func Number() uint64 {
	if offset := numberOffset(); offset >= 0 {
		return wordAt(offset)
	}
	return 0
}

func wordAt(offset int) uint64 { return *(*uint64)(unsafe.Add(current(), offset)) }

// numberInTraceback takes microseconds. The first line is like "goroutine 7 [running]:".
func numberInTraceback() uint64 {
	var start [40]byte
	words := bytes.Fields(start[:runtime.Stack(start[:], false)])
	number, _ := strconv.ParseUint(string(words[1]), 10, 64)
	return number
}

// numberOffset finds the one place in the runtime's record where several goroutines all have their
// numbers, or else gives -1.
var numberOffset = sync.OnceValue(func() int {
	if current() == nil {
		return -1
	}
	// The record is about twice as long, and has the number near the middle of this part.
	var offsets []int
	for offset := 0; offset < 256; offset += 8 {
		offsets = append(offsets, offset)
	}
	done := make(chan struct{})
	for range 3 {
		go func() {
			number := numberInTraceback()
			offsets = slices.DeleteFunc(offsets, func(at int) bool { return wordAt(at) != number })
			done <- struct{}{}
		}()
		<-done
	}
	if len(offsets) != 1 {
		return -1
	}
	return offsets[0]
})

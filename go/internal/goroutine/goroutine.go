// Package goroutine has the storage for each goroutine that Go does not offer: a value of its own,
// and one that the goroutines which it starts inherit. Both rest on details of the runtime, which
// [Check] tests.
package goroutine

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
)

// Number returns the number that tracebacks show. It is never reused, but takes a microsecond.
func Number() uint64 {
	// The first line is like "goroutine 7 [running]:".
	var start [40]byte
	words := bytes.Fields(start[:runtime.Stack(start[:], false)])
	number, _ := strconv.ParseUint(string(words[1]), 10, 64)
	return number
}

// Check returns an error if this version of Go, or this processor, breaks what the package assumes.
func Check() error {
	if current() == 0 {
		return fmt.Errorf("the package does not support %s", runtime.GOARCH)
	}
	if fault := labelFault(); fault != "" {
		return fmt.Errorf("in %s, %s, which Wick's blocks rely on: "+
			"upgrade Wick, or build with an earlier Go", runtime.Version(), fault)
	}
	return nil
}

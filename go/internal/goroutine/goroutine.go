// Package goroutine has the storage for each goroutine that Go does not offer: a value of its own,
// and one that the goroutines which it starts inherit. Both rest on details of the runtime, which
// [Check] tests.
package goroutine

import (
	"fmt"
	"runtime"
)

// Check returns an error if this version of Go, or this processor, breaks what the package assumes.
func Check() error {
	if current() == nil {
		return fmt.Errorf("the package does not support %s", runtime.GOARCH)
	}
	fault := labelFault()
	if numberOffset() < 0 {
		fault = "a goroutine's record does not hold its number"
	}
	if fault != "" {
		return fmt.Errorf("in %s, %s, and Wick's blocks cannot work: "+
			"upgrade Wick, or build with an earlier Go", runtime.Version(), fault)
	}
	return nil
}

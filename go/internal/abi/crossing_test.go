package abi

import (
	"errors"
	"io"
	"testing"
)

func TestErrorsThatNobodyTakesAreNotKeptForGood(t *testing.T) {
	waiting := waitingErrors{byTag: map[uint64]error{}}
	first := waiting.put(io.EOF)
	var last uint64
	for range 3 * mostCrossing {
		last = waiting.put(io.ErrClosedPipe)
	}
	if len(waiting.byTag) != mostCrossing {
		t.Errorf("%d errors are kept", len(waiting.byTag))
	}
	if err := waiting.take(last); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the last came back as %v", err)
	}
	for _, tag := range []uint64{0, first, last} {
		if err := waiting.take(tag); err != nil {
			t.Errorf("tag %d has %v", tag, err)
		}
	}
}

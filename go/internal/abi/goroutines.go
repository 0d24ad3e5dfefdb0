package abi

import (
	"sync/atomic"

	"example.com/wick/internal/goroutine"
)

// goroutineState is back at zero whenever a goroutine ends, because a later one may get it. Its
// fields are atomic only so that the race detector can see that order.
type goroutineState struct {
	block atomic.Pointer[openBlock]
	// The ticket with which it holds a turn to run a model, or 0.
	ticket atomic.Uint64
}

var (
	ownState goroutine.Local[goroutineState]
	heritage = goroutine.NewInherited[settings]("wick")
)

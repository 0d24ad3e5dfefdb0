package abi

import (
	"sync/atomic"

	"example.com/wick/internal/goroutine"
)

// goroutineState may go to a later goroutine when its own has ended. Its fields are atomic only so
// that the race detector can see that order.
type goroutineState struct {
	block atomic.Pointer[openBlock]
	// Whether it holds a turn to run a model, and how many calls are using that turn again.
	hasTurn     atomic.Bool
	nestedCalls atomic.Int32
	// What the goroutine of that number has inherited. Its label may be replaced, by pprof.Do.
	inherited atomic.Pointer[settings]
	heir      atomic.Uint64
}

var (
	ownState goroutine.Local[goroutineState]
	heritage = goroutine.NewInherited[settings]("wick")
)

// visibleSettings returns the settings of this goroutine's innermost block, or else those that it
// has inherited, or nil.
func visibleSettings() *settings {
	if state := ownState.Find(); state != nil {
		if innermost := state.block.Load(); innermost != nil {
			return &innermost.settings
		}
		if inherited := state.inherited.Load(); inherited != nil {
			if state.heir.Load() == goroutine.Number() {
				return inherited
			}
			state.inherited.Store(nil)
		}
	}
	inherited := heritage.Get()
	if inherited != nil {
		state := ownState.Claim()
		state.heir.Store(goroutine.Number())
		state.inherited.Store(inherited)
	}
	return inherited
}

func currentSettings() *CBlock {
	if visible := visibleSettings(); visible != nil {
		return &visible.native
	}
	return nil
}

func effectiveSettings() *settings {
	if visible := visibleSettings(); visible != nil {
		return visible
	}
	return &outside
}

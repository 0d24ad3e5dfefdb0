package abi

import (
	"sync"
	"time"
)

// longestStall is how long a callback counts against the turns while it runs no model. It may be
// waiting for anything, even for a goroutine that is itself waiting for a turn.
const longestStall = 100 * time.Millisecond

// callbackTurn is a caller's turn, while its callback's goroutine uses it.
type callbackTurn struct {
	state *goroutineState

	mutex              sync.Mutex
	timer              *time.Timer
	isGivenBack, ended bool
}

func continueTurn() *callbackTurn {
	turn := &callbackTurn{state: ownState.Claim()}
	turn.state.hasTurn.Store(true)
	turn.mutex.Lock()
	defer turn.mutex.Unlock()
	turn.timer = time.AfterFunc(longestStall, turn.giveBackIfStalled)
	return turn
}

func (t *callbackTurn) giveBackIfStalled() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case t.ended:
	case t.state.nestedCalls.Load() > 0:
		t.timer.Reset(longestStall)
	default:
		t.isGivenBack = true
		turns.giveBack()
	}
}

// end returns the turn to the caller, even if that makes one too many for a while.
func (t *callbackTurn) end() {
	t.state.hasTurn.Store(false)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.ended = true
	t.timer.Stop()
	if t.isGivenBack {
		turns.running.Add(1)
	}
}

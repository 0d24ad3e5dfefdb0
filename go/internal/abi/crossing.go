package abi

import "sync"

// mostCrossing limits how many callback errors are stored. Some never come back from C, as when an
// epoch is abandoned before a worker's failed batch is reached. An evicted error that does come
// back keeps only its message.
const mostCrossing = 4096

// waitingErrors stores callbacks' errors while their tags pass through C, so that errors.Is still
// matches them when they return to Go.
type waitingErrors struct {
	mutex sync.Mutex
	last  uint64
	byTag map[uint64]error
}

var crossing = waitingErrors{byTag: map[uint64]error{}}

// put stores an error and returns its tag, which is never 0.
func (w *waitingErrors) put(err error) uint64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.last++
	w.byTag[w.last] = err
	delete(w.byTag, w.last-mostCrossing)
	return w.last
}

// take removes and returns the error with that tag, or nil if there is none.
func (w *waitingErrors) take(tag uint64) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer delete(w.byTag, tag)
	return w.byTag[tag]
}

package abi

import "sync"

// mostCrossing bounds what is kept of errors that never come back, as when an epoch is left before
// a worker's failure is reached. An older one that does come back has only its message.
const mostCrossing = 4096

// waitingErrors keeps the errors of callbacks while their tags cross C, so that errors.Is still
// finds them on the other side.
type waitingErrors struct {
	mutex sync.Mutex
	last  uint64
	byTag map[uint64]error
}

var crossing = waitingErrors{byTag: map[uint64]error{}}

// put returns the error's tag, which is never 0.
func (w *waitingErrors) put(err error) uint64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.last++
	w.byTag[w.last] = err
	delete(w.byTag, w.last-mostCrossing)
	return w.last
}

// take returns nil for a tag that has no error.
func (w *waitingErrors) take(tag uint64) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer delete(w.byTag, tag)
	return w.byTag[tag]
}

package abi

import (
	"container/heap"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
)

// A goroutine holds a thread for as long as it is in a native call, and Go starts more threads for
// the others. Thousands of requests would then share the cores, and none would finish in time. So
// a call that runs a model first waits for one of GOMAXPROCS turns.
type queue struct {
	running, most atomic.Int64
	// The length of waiters. While it is 0, a turn needs no lock.
	waiting atomic.Int64
	// The fewest turns that it has, however few processors there are.
	least int

	mutex   sync.Mutex
	waiters waiters
}

var (
	turns queue
	// While models wait for turns, the ops between them would also take ever more threads. They
	// have a queue of their own, so that a short call never waits for other requests' models.
	opTurns queue
	// Calls that the library batches take turns at one forward pass, and the rest of them sleep. So
	// many more than GOMAXPROCS must be in the library at once, or there would be no batch.
	batchTurns = queue{least: mostBatchedCalls}
	// A request that waits for the KV cache sleeps with its turn. The streams that have the cache
	// must be read meanwhile, or they would count as abandoned, so they have turns of their own.
	startedTurns = queue{least: mostStartedCalls}
	lastTicket   atomic.Uint64
)

// A larger batch gains little more on a CPU, and each call holds a thread.
const mostBatchedCalls = 64

// A stream that has been preempted also sleeps with its turn, so these are several batches' worth.
const mostStartedCalls = 4 * mostBatchedCalls

// Ticket is a place in the queue. The oldest goes first.
type Ticket uint64

// NewTicket returns a place at the end of the queue. Work that takes several turns keeps its
// ticket, so that it finishes before newer work starts.
func NewTicket() Ticket { return Ticket(lastTicket.Add(1)) }

// place is the ticket of a block, so that a request whose model has many layers finishes before
// newer ones start. It lasts for only so many turns, as a block may hold an endless loop.
type place struct {
	ticket Ticket
	turns  int
}

const mostTurnsOfPlace = 1000

func (p *place) nextTicket() Ticket {
	if p == nil {
		return NewTicket()
	}
	if p.turns%mostTurnsOfPlace == 0 {
		p.ticket = NewTicket()
	}
	p.turns++
	return p.ticket
}

// InTurn calls body when it is this goroutine's turn. It gives up if a block's context is done.
func InTurn(body func() error) error { return effectiveSettings().place.nextTicket().Run(body) }

// Queued is InTurn for a function with a result.
func Queued[T any](body func() (T, error)) (result T, err error) {
	err = InTurn(func() (err error) {
		result, err = body()
		return err
	})
	return result, err
}

// Run is like InTurn, for this ticket.
func (t Ticket) Run(body func() error) error { return t.runIn(&turns, body) }

// RunBatched is like Run, for calls that the library batches with those of other goroutines.
func (t Ticket) RunBatched(body func() error) error { return t.runIn(&batchTurns, body) }

// RunStarted is like RunBatched, for a stream that has given its first piece.
func (t Ticket) RunStarted(body func() error) error { return t.runIn(&startedTurns, body) }

func (t Ticket) runIn(q *queue, body func() error) error {
	state := ownState.Claim()
	hasTurn := &state.hasTurn
	if hasTurn.Load() {
		state.nestedCalls.Add(1)
		defer state.nestedCalls.Add(-1)
		return body()
	}
	if !q.take(t, effectiveSettings().limits) {
		return Fail(ErrCancelled, "the work was cancelled while it waited for its turn")
	}
	hasTurn.Store(true)
	defer func() {
		hasTurn.Store(false)
		q.giveBack()
	}()
	return body()
}

func (q *queue) tryTake() bool {
	for {
		running := q.running.Load()
		if running >= q.most.Load() {
			return false
		}
		if q.running.CompareAndSwap(running, running+1) {
			return true
		}
	}
}

// take reports whether it has got a turn before one of the limits stopped it.
func (q *queue) take(ticket Ticket, limits []*limit) bool {
	if q.waiting.Load() == 0 && q.tryTake() {
		return true
	}
	w := &waiter{ticket: ticket, admitted: make(chan struct{})}
	q.update(func() {
		q.most.Store(int64(max(runtime.GOMAXPROCS(0), q.least)))
		heap.Push(&q.waiters, w)
	})
	if w.wait(limits) {
		return true
	}
	q.update(func() {
		if w.position >= 0 {
			heap.Remove(&q.waiters, w.position)
		} else {
			q.running.Add(-1)
		}
	})
	return false
}

func (q *queue) giveBack() {
	if q.running.Add(-1); q.waiting.Load() > 0 {
		q.update(func() {})
	}
}

// update changes the queue, and then admits waiters while there are turns.
func (q *queue) update(change func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	change()
	// The count comes first, so either giveBack sees a new waiter, or the loop sees its turn.
	q.waiting.Store(int64(len(q.waiters)))
	for len(q.waiters) > 0 && q.tryTake() {
		close(heap.Pop(&q.waiters).(*waiter).admitted)
	}
	q.waiting.Store(int64(len(q.waiters)))
}

type waiter struct {
	ticket   Ticket
	admitted chan struct{}
	// Its index in the heap, or -1 once it has been admitted.
	position int
}

func (w *waiter) wait(limits []*limit) (admitted bool) {
	cases := []reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(w.admitted)}}
	for _, l := range limits {
		if !l.lifted.Load() {
			stopped := reflect.ValueOf(l.stopped)
			cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: stopped})
		}
	}
	chosen, _, _ := reflect.Select(cases)
	return chosen == 0
}

// waiters is a heap, by ticket.
type waiters []*waiter

func (h waiters) Len() int           { return len(h) }
func (h waiters) Less(i, j int) bool { return h[i].ticket < h[j].ticket }

func (h waiters) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *waiters) Push(added any) {
	w := added.(*waiter)
	w.position = len(*h)
	*h = append(*h, w)
}

func (h *waiters) Pop() any {
	last := len(*h) - 1
	w := (*h)[last]
	(*h)[last], w.position = nil, -1
	*h = (*h)[:last]
	return w
}

package abi

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// fillQueue takes all turns, and returns a function that gives one back.
func fillQueue(t *testing.T) (giveBackOne func()) {
	release := make(chan struct{})
	var holding, ended sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		holding.Add(1)
		ended.Go(func() {
			_ = NewTicket().Run(func() error { holding.Done(); <-release; return nil })
		})
	}
	holding.Wait()
	t.Cleanup(func() { close(release); ended.Wait() })
	return func() { release <- struct{}{} }
}

func awaitWaiters(count int64) {
	for turns.waiting.Load() != count {
		runtime.Gosched()
	}
}

func TestNoMoreModelsRunThanThereAreProcessors(t *testing.T) {
	var running atomic.Int64
	var all sync.WaitGroup
	for range 200 {
		all.Go(func() {
			for range 20 {
				_ = NewTicket().Run(func() error {
					if now := running.Add(1); now > int64(runtime.GOMAXPROCS(0)) {
						t.Errorf("%d are running", now)
					}
					defer running.Add(-1)
					runtime.Gosched()
					return NewTicket().Run(func() error { return nil })
				})
			}
		})
	}
	all.Wait()
	if left := turns.running.Load(); left != 0 {
		t.Errorf("%d turns were not given back", left)
	}
}

func TestBatchedCallsRunTogetherWhileOtherModelsHaveAllTurns(t *testing.T) {
	fillQueue(t)
	var inside, ended sync.WaitGroup
	inside.Add(mostBatchedCalls)
	for range mostBatchedCalls {
		ended.Go(func() {
			_ = NewTicket().RunBatched(func() error { inside.Done(); inside.Wait(); return nil })
		})
	}
	ended.Wait()
	if left := batchTurns.running.Load(); left != 0 {
		t.Errorf("%d turns were not given back", left)
	}
}

func TestTheOldestTicketGoesFirst(t *testing.T) {
	giveBackOne := fillQueue(t)
	tickets := []Ticket{NewTicket(), NewTicket(), NewTicket()}
	order := make(chan Ticket)
	for i, ticket := range []Ticket{tickets[2], tickets[0], tickets[1]} {
		go func() { _ = ticket.Run(func() error { order <- ticket; return nil }) }()
		awaitWaiters(int64(i + 1))
	}
	giveBackOne()
	if got := []Ticket{<-order, <-order, <-order}; !slices.Equal(got, tickets) {
		t.Errorf("got %v, want %v", got, tickets)
	}
}

func TestAWaiterWatchesEachEnclosingContext(t *testing.T) {
	fillQueue(t)
	outer, cancel := context.WithCancel(t.Context())
	go func() { awaitWaiters(1); cancel() }()
	err := Block{Name: "outer", Context: outer}.Run(func() error {
		return Block{Name: "inner", Context: t.Context(), Threads: 1}.Run(func() error {
			return NewTicket().Run(func() error { return errors.New("it has run") })
		})
	})
	if !errors.Is(err, ErrCancelled) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitWaiters(0)
}

func TestABlockKeepsItsPlaceForOnlySoLong(t *testing.T) {
	var p place
	first := p.nextTicket()
	for range mostTurnsOfPlace - 1 {
		if got := p.nextTicket(); got != first {
			t.Fatalf("the ticket has changed from %d to %d", first, got)
		}
	}
	if got := p.nextTicket(); got <= first {
		t.Errorf("ticket %d follows %d", got, first)
	}
}

func TestLiftedLimitsAreDroppedWhereverTheyAre(t *testing.T) {
	var s settings
	previous := newLimit(t.Context(), 0)
	for range 100 {
		next := newLimit(t.Context(), 0)
		s.addLimit(next)
		previous.lift()
		previous = next
	}
	if s.native.LimitCount != 2 {
		t.Errorf("there are %d limits", s.native.LimitCount)
	}
}

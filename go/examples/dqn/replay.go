package main

import (
	"math/rand/v2"

	"example.com/wick"
	"example.com/wick/examples/cartpole"
)

type transition struct {
	before, after cartpole.State
	action        int
}

// replay is a replay buffer. It keeps the latest transitions, so that a batch mixes several
// episodes.
type replay struct {
	kept  []transition
	added int
}

func newReplay(capacity int) *replay { return &replay{kept: make([]transition, capacity)} }

func (r *replay) add(t transition) {
	r.kept[r.added%len(r.kept)] = t
	r.added++
}

// batch has a row for each transition. Alive is 0 for one that ended in a failure, and 1 otherwise.
type batch struct{ before, action, after, alive *wick.Tensor }

func (r *replay) sample(size int, random *rand.Rand) batch {
	var before, after []float32
	action, alive := make([]int64, size), make([]float32, size)
	for i := range size {
		t := r.kept[random.IntN(min(r.added, len(r.kept)))]
		before = append(before, t.before.Observe()...)
		after = append(after, t.after.Observe()...)
		action[i] = int64(t.action)
		if !t.after.Failed() {
			alive[i] = 1
		}
	}
	return batch{
		before: wick.FromSlice(before, wick.Shape{size, cartpole.Observations}),
		action: wick.FromSlice(action, wick.Shape{size, 1}),
		after:  wick.FromSlice(after, wick.Shape{size, cartpole.Observations}),
		alive:  wick.FromSlice(alive, wick.Shape{size, 1}),
	}
}

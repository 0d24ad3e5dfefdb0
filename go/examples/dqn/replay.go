package main

import (
	"math/rand/v2"

	"example.com/wick"
)

type transition struct {
	before, after cartPole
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
		before = append(before, t.before.observe()...)
		after = append(after, t.after.observe()...)
		action[i] = int64(t.action)
		if !t.after.failed() {
			alive[i] = 1
		}
	}
	return batch{
		before: wick.FromSlice(before, wick.Shape{size, observations}),
		action: wick.FromSlice(action, wick.Shape{size, 1}),
		after:  wick.FromSlice(after, wick.Shape{size, observations}),
		alive:  wick.FromSlice(alive, wick.Shape{size, 1}),
	}
}

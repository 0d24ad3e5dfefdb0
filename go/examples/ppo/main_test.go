package main

import (
	"io"
	"math/rand/v2"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestTheAgentLearnsToBalance(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains for a second or two")
	}
	wick.ManualSeed(0)
	random := rand.New(rand.NewPCG(0, 0))
	a := expect.Must(newAgent())
	before := meanLength(expect.Must(a.play(random)))
	expect.OK(t, a.train(100, random, io.Discard))
	// These episodes are not the ones that ended the training.
	if after := meanLength(expect.Must(a.play(random))); before > 50 || after < 170 {
		t.Errorf("the score went from %v to %v, want from under 50 to over 170", before, after)
	}
}

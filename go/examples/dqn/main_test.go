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
	before := expect.Must(a.score(random))
	expect.OK(t, a.train(20000, random, io.Discard))
	// These episodes are not the ones that ended the training.
	if after := expect.Must(a.score(random)); before > 50 || after < 170 {
		t.Errorf("the score went from %v to %v, want from under 50 to over 170", before, after)
	}
}

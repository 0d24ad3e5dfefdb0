// Command dqn teaches a deep Q-network to balance a pole on a cart.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"example.com/wick"
	"example.com/wick/examples/cartpole"
)

const (
	batchSize = 64
	// The number of steps between two evaluations, and the score at which training stops.
	testEvery = 500
	solved    = 195
	// The number of steps over which the probability of a random action (epsilon) decays.
	exploration = 2500
)

// score returns the mean length of several episodes under the greedy policy.
func (a *agent) score(random *rand.Rand) (float64, error) {
	const episodes = 20
	total := 0
	for range episodes {
		state := cartpole.New(random)
		for age := 0; !state.Failed() && age < cartpole.Longest; age++ {
			action, err := a.act(state)
			if err != nil {
				return 0, err
			}
			state = state.Push(action)
			total++
		}
	}
	return float64(total) / episodes, nil
}

// train learns from one batch for each environment step, until the pole stays up. Training further
// would make the agent worse for a while, because it would stop seeing failures.
func (a *agent) train(steps int, random *rand.Rand, out io.Writer) error {
	memory := newReplay(10000)
	state, age := cartpole.New(random), 0
	for step := 1; step <= steps; step++ {
		action, err := a.act(state)
		if err != nil {
			return err
		}
		if random.Float64() < max(0.1, 1-float64(step)/exploration) {
			action = random.IntN(cartpole.Actions)
		}
		next := state.Push(action)
		memory.add(transition{state, next, action})
		if state, age = next, age+1; state.Failed() || age == cartpole.Longest {
			state, age = cartpole.New(random), 0
		}
		err = wick.Scope(func() error { return a.learn(memory.sample(batchSize, random)) })
		if err != nil {
			return err
		}

		if step%testEvery != 0 {
			continue
		}
		mean, err := a.score(random)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "after %5d steps, it balances for %5.1f of %d\n",
			step, mean, cartpole.Longest)
		if mean >= solved {
			return nil
		}
	}
	return fmt.Errorf("the pole still falls after %d steps", steps)
}

func main() {
	seed := flag.Uint64("seed", 0, "decides the first weights and all random choices")
	steps := flag.Int("steps", 20000, "the most steps to take and learn from")
	flag.Parse()
	wick.ManualSeed(*seed)
	a, err := newAgent()
	if err == nil {
		err = a.train(*steps, rand.New(rand.NewPCG(*seed, 0)), os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

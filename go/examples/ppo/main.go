// Command ppo learns to balance a pole on a cart, by proximal policy optimisation.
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

// Training stops once the episodes of a rollout last this long on average.
const solved = 195

// train alternates between playing and learning from what was played.
func (a *agent) train(rollouts int, random *rand.Rand, out io.Writer) error {
	for rollout := 1; rollout <= rollouts; rollout++ {
		played, err := a.play(random)
		if err != nil {
			return err
		}
		score := meanLength(played)
		fmt.Fprintf(out, "in rollout %2d, it balances for %5.1f of %d\n",
			rollout, score, cartpole.Longest)
		if score >= solved {
			return nil
		}
		if err := wick.Scope(func() error { return a.learn(newBatch(played)) }); err != nil {
			return err
		}
	}
	return fmt.Errorf("the pole still falls after %d rollouts", rollouts)
}

func main() {
	seed := flag.Uint64("seed", 0, "decides the first weights and all random choices")
	rollouts := flag.Int("rollouts", 100, "the most rollouts to play and learn from")
	flag.Parse()
	wick.ManualSeed(*seed)
	a, err := newAgent()
	if err == nil {
		err = a.train(*rollouts, rand.New(rand.NewPCG(*seed, 0)), os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

package main

import (
	"context"
	"math/rand/v2"

	"example.com/wick"
	"example.com/wick/examples/cartpole"
)

const (
	// A rollout plays this many episodes side by side, so that the networks see a batch.
	episodes = 16
	discount = 0.98
	// This is the lambda of generalised advantage estimation, which trades bias for variance.
	traceDecay = 0.9
	// The reward for each step. It keeps the critic's targets from 0 to 1.
	reward = 1 - discount
)

// move is one step of an episode, with what the agent thought of it at the time.
type move struct {
	state          cartpole.State
	action         int
	logProb, value float64
}

// decide samples an action for each state.
func (a *agent) decide(states []cartpole.State) (moves []move, err error) {
	var seen []float32
	for _, state := range states {
		seen = append(seen, state.Observe()...)
	}
	err = wick.Infer(context.Background(), func() error {
		observations := wick.FromSlice(seen, wick.Shape{len(states), cartpole.Observations})
		policy := a.policy(observations)
		actions := policy.Sample()
		columns := []*wick.Tensor{actions, policy.LogProb(actions), a.value(observations)}
		rows, err := wick.Values[float64](wick.Stack(columns, wick.WithDim(1)))
		for i := 0; i < len(rows); i += 3 {
			moves = append(moves, move{states[i/3], int(rows[i]), rows[i+1], rows[i+2]})
		}
		return err
	})
	return moves, err
}

// episode ends with a move that is never made. Its value stands for all that would have followed.
type episode []move

func (e episode) length() int { return len(e) - 1 }

// play runs each episode until its pole falls or it is won.
func (a *agent) play(random *rand.Rand) ([]episode, error) {
	played := make([]episode, episodes)
	var running []int
	var states []cartpole.State
	for i := range played {
		running, states = append(running, i), append(states, cartpole.New(random))
	}
	for age := 0; len(running) > 0; age++ {
		moves, err := a.decide(states)
		if err != nil {
			return nil, err
		}
		asked := running
		running, states = nil, nil
		for place, m := range moves {
			if m.state.Failed() {
				m.value = 0
			} else if age < cartpole.Longest {
				running = append(running, asked[place])
				states = append(states, m.state.Push(m.action))
			}
			played[asked[place]] = append(played[asked[place]], m)
		}
	}
	return played, nil
}

func meanLength(played []episode) float64 {
	total := 0
	for _, e := range played {
		total += e.length()
	}
	return float64(total) / float64(len(played))
}

// batch has a row for each move.
type batch struct{ observations, actions, logProbs, advantages, returns *wick.Tensor }

// newBatch estimates each move's advantage: how much better it turned out than the critic expected.
func newBatch(played []episode) batch {
	var seen, logProbs, advantages, returns []float32
	var actions []int
	for _, e := range played {
		advantage := 0.0
		for i := e.length() - 1; i >= 0; i-- {
			surprise := reward + discount*e[i+1].value - e[i].value
			advantage = surprise + discount*traceDecay*advantage
			seen = append(seen, e[i].state.Observe()...)
			actions = append(actions, e[i].action)
			logProbs = append(logProbs, float32(e[i].logProb))
			advantages = append(advantages, float32(advantage))
			returns = append(returns, float32(advantage+e[i].value))
		}
	}
	raw := wick.FromValues(advantages)
	return batch{
		observations: wick.FromSlice(seen, wick.Shape{len(actions), cartpole.Observations}),
		actions:      wick.FromValues(actions),
		logProbs:     wick.FromValues(logProbs),
		advantages:   raw.Sub(raw.Mean()).Div(raw.Std().Add(1e-8)),
		returns:      wick.FromValues(returns),
	}
}

func (b batch) take(rows *wick.Tensor) batch {
	of := func(column *wick.Tensor) *wick.Tensor { return column.IndexSelect(0, rows) }
	return batch{of(b.observations), of(b.actions), of(b.logProbs), of(b.advantages), of(b.returns)}
}

package main

import (
	"context"
	"errors"

	"example.com/wick"
	"example.com/wick/examples/cartpole"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

const (
	discount = 0.98
	// The fraction by which the target network moves toward the online one at each step.
	targetShare = 0.02
)

// agent learns Q-values: the discounted number of steps that the pole stays up after each action.
type agent struct {
	// The target network lags behind the online one, which keeps the regression targets stable.
	online, target *nn.Sequential
	parameters     []*wick.Tensor
	optimizer      *optim.Optimizer
}

func newNetwork() *nn.Sequential {
	return nn.NewSequential(
		nn.NewLinear(cartpole.Observations, 64), nn.NewReLU(),
		nn.NewLinear(64, 64), nn.NewReLU(),
		nn.NewLinear(64, cartpole.Actions),
	)
}

func newAgent() (a *agent, err error) {
	a = &agent{online: newNetwork(), target: newNetwork()}
	a.parameters = nn.Parameters(a.online)
	if a.optimizer, err = optim.NewAdam(a.parameters, optim.WithLR(1e-3)); err != nil {
		return nil, err
	}
	return a, errors.Join(nn.Copy(a.target, a.online), nn.ForInference(a.target))
}

// act returns the action with the highest value.
func (a *agent) act(state cartpole.State) (action int, err error) {
	err = wick.Infer(context.Background(), func() (err error) {
		action, err = wick.Item[int](a.online.Forward(wick.FromValues(state.Observe())).ArgMax())
		return err
	})
	return action, err
}

// learn moves the Q-value of each action taken toward its reward, 1, plus the discounted value of
// the next state.
func (a *agent) learn(b batch) error {
	future := a.target.Forward(b.after).AMax(wick.WithDim(1), wick.WithKeepDim(true))
	wanted := future.Mul(b.alive).Mul(discount).Add(1)
	loss := a.online.Forward(b.before).Gather(1, b.action).MSELoss(wanted)
	if err := errors.Join(a.optimizer.ZeroGrad(), loss.Backward()); err != nil {
		return err
	}
	if _, err := optim.ClipGradNorm(a.parameters, 10); err != nil {
		return err
	}
	return errors.Join(a.optimizer.Step(), nn.Blend(a.target, a.online, targetShare))
}

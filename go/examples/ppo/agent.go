package main

import (
	"errors"
	"slices"

	"example.com/wick"
	"example.com/wick/distributions"
	"example.com/wick/examples/cartpole"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

const (
	// An update gains nothing from changing an action's probability by more than this fraction.
	clipRange = 0.2
	// The weights in the loss of the critic's error and of the policy's entropy.
	valueWeight, entropyWeight = 0.5, 0.01
	// Each rollout is learned from this many times, in shuffled batches.
	epochs    = 8
	batchSize = 256
)

// agent has an actor, which gives the logits of the actions, and a critic, which estimates the
// discounted reward that is still to come.
type agent struct {
	actor, critic *nn.Sequential
	parameters    []*wick.Tensor
	optimizer     *optim.Optimizer
}

func newNetwork(outputs int) *nn.Sequential {
	return nn.NewSequential(
		nn.NewLinear(cartpole.Observations, 64), nn.NewTanh(),
		nn.NewLinear(64, 64), nn.NewTanh(),
		nn.NewLinear(64, outputs),
	)
}

func newAgent() (a *agent, err error) {
	a = &agent{actor: newNetwork(cartpole.Actions), critic: newNetwork(1)}
	a.parameters = slices.Concat(nn.Parameters(a.actor), nn.Parameters(a.critic))
	a.optimizer, err = optim.NewAdam(a.parameters, optim.WithLR(1e-3))
	return a, err
}

func (a *agent) policy(observations *wick.Tensor) *distributions.Distribution {
	return distributions.NewCategoricalFromLogits(a.actor.Forward(observations))
}

func (a *agent) value(observations *wick.Tensor) *wick.Tensor {
	return a.critic.Forward(observations).SqueezeDim(-1)
}

// loss is PPO's clipped surrogate objective, with the critic's error and a bonus for entropy.
func (a *agent) loss(b batch) *wick.Tensor {
	policy := a.policy(b.observations)
	ratio := policy.LogProb(b.actions).Sub(b.logProbs).Exp()
	clipped := ratio.Clamp(1-clipRange, 1+clipRange)
	gain := ratio.Mul(b.advantages).Minimum(clipped.Mul(b.advantages)).Mean()
	valueError := a.value(b.observations).MSELoss(b.returns)
	return valueError.Mul(valueWeight).Sub(gain).Sub(policy.Entropy().Mean().Mul(entropyWeight))
}

func (a *agent) step(b batch) error {
	if err := errors.Join(a.optimizer.ZeroGrad(), a.loss(b).Backward()); err != nil {
		return err
	}
	if _, err := optim.ClipGradNorm(a.parameters, 0.5); err != nil {
		return err
	}
	return a.optimizer.Step()
}

// learn takes several passes over the experience of one rollout.
func (a *agent) learn(all batch) error {
	for range epochs {
		parts, err := wick.RandPerm(all.actions.Size(0)).Split(batchSize)
		if err != nil {
			return err
		}
		for _, rows := range parts {
			if err := wick.Scope(func() error { return a.step(all.take(rows)) }); err != nil {
				return err
			}
		}
	}
	return nil
}

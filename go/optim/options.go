package optim

import "example.com/wick"

// AnnealStrategy is how a schedule moves between two rates.
type AnnealStrategy int

// The strategies.
const (
	AnnealCos    AnnealStrategy = 0
	AnnealLinear AnnealStrategy = 1
)

// WithBetas sets the decay rates of AdamW's two averages. The defaults are 0.9 and 0.999.
func WithBetas(first, second float64) wick.Option {
	return wick.With("betas", []float64{first, second})
}

// WithLR sets the learning rate. The default is 0.001.
func WithLR(value float64) wick.Option { return wick.With("lr", value) }

// WithMomentum sets SGD's momentum. The default is 0.
func WithMomentum(value float64) wick.Option { return wick.With("momentum", value) }

// WithDampening sets how much of a gradient SGD's momentum leaves out. The default is 0.
func WithDampening(value float64) wick.Option { return wick.With("dampening", value) }

// WithWeightDecay sets the weight decay. The default is 0 for SGD, and 0.01 for AdamW.
func WithWeightDecay(value float64) wick.Option { return wick.With("weight_decay", value) }

// WithNesterov sets whether SGD uses Nesterov's momentum.
func WithNesterov(value bool) wick.Option { return wick.With("nesterov", value) }

// WithMaximize sets whether SGD climbs the gradient.
func WithMaximize(value bool) wick.Option { return wick.With("maximize", value) }

// WithEps sets what AdamW adds to its divisor. The default is 1e-8.
func WithEps(value float64) wick.Option { return wick.With("eps", value) }

// WithPctStart sets the share of a cycle in which the rate rises. The default is 0.3.
func WithPctStart(value float64) wick.Option { return wick.With("pct_start", value) }

// WithAnnealStrategy sets the curve of a cycle. The default is [AnnealCos].
func WithAnnealStrategy(
	value AnnealStrategy,
) wick.Option {
	return wick.With("anneal_strategy", value)
}

// WithCycleMomentum sets whether the momentum falls as the rate rises. By default it does.
func WithCycleMomentum(value bool) wick.Option { return wick.With("cycle_momentum", value) }

// WithBaseMomentum sets a cycle's lowest momentum. The default is 0.85.
func WithBaseMomentum(value float64) wick.Option { return wick.With("base_momentum", value) }

// WithMaxMomentum sets a cycle's highest momentum. The default is 0.95.
func WithMaxMomentum(value float64) wick.Option { return wick.With("max_momentum", value) }

// WithDivFactor sets the peak rate over the first. The default is 25.
func WithDivFactor(value float64) wick.Option { return wick.With("div_factor", value) }

// WithFinalDivFactor sets the first rate over the last. The default is 10000.
func WithFinalDivFactor(value float64) wick.Option { return wick.With("final_div_factor", value) }

// WithThreePhase sets whether a cycle returns to its first rate before it falls to its last.
func WithThreePhase(value bool) wick.Option { return wick.With("three_phase", value) }

package optim

import (
	"slices"

	"example.com/wick"
)

// AnnealStrategy is how a schedule moves between two rates.
type AnnealStrategy string

// The strategies.
const (
	AnnealCos    AnnealStrategy = "cos"
	AnnealLinear AnnealStrategy = "linear"
)

// Mode is the shape of a cyclic schedule, or the direction in which a metric improves.
type Mode string

// A cycle's height stays, halves with each cycle, or shrinks by gamma with each step. A metric is
// better when it is lower, or higher.
const (
	Triangular  Mode = "triangular"
	Triangular2 Mode = "triangular2"
	ExpRange    Mode = "exp_range"
	Min         Mode = "min"
	Max         Mode = "max"
)

// ScaleMode is what a cyclic schedule's function is given.
type ScaleMode string

// The cycle's number, from 1, or the step's.
const (
	ScaleCycle      ScaleMode = "cycle"
	ScaleIterations ScaleMode = "iterations"
)

// ThresholdMode is how an improvement is measured.
type ThresholdMode string

// As a share of the best metric, or as a difference.
const (
	ThresholdRel ThresholdMode = "rel"
	ThresholdAbs ThresholdMode = "abs"
)

// WithMode sets the mode. The default is [Triangular] for a cycle, and [Min] for a plateau.
func WithMode(mode Mode) wick.Option { return wick.With("mode", string(mode)) }

// WithScaleMode sets what the function of [WithScaleFn] is given. The default is [ScaleCycle].
func WithScaleMode(mode ScaleMode) wick.Option { return wick.With("scale_mode", string(mode)) }

// WithThresholdMode sets how an improvement is measured. The default is [ThresholdRel].
func WithThresholdMode(mode ThresholdMode) wick.Option {
	return wick.With("threshold_mode", string(mode))
}

// WithScaleFn gives each cycle its height, in place of [WithMode].
func WithScaleFn(scale func(int) float64) wick.Option {
	return wick.With("scale_fn", closure(scale))
}

// WithGamma sets what multiplies the rate. The default is 0.1, but 1 for a cycle.
func WithGamma(value float64) wick.Option {
	return wick.With("gamma", value)
}

// WithFactor sets what scales the rate. The default is 1/3, but 0.1 for a plateau.
func WithFactor(value float64) wick.Option {
	return wick.With("factor", value)
}

// WithTotalIters sets for how many steps the schedule acts. The default is 5.
func WithTotalIters(value int) wick.Option {
	return wick.With("total_iters", value)
}

// WithStartFactor sets a linear schedule's first factor. The default is 1/3.
func WithStartFactor(value float64) wick.Option {
	return wick.With("start_factor", value)
}

// WithEndFactor sets a linear schedule's last factor. The default is 1.
func WithEndFactor(value float64) wick.Option {
	return wick.With("end_factor", value)
}

// WithPower sets a polynomial's power. The default is 1.
func WithPower(value float64) wick.Option {
	return wick.With("power", value)
}

// WithEtaMin sets a cosine's lowest rate. The default is 0.
func WithEtaMin(value float64) wick.Option {
	return wick.With("eta_min", value)
}

// WithTMult sets how many times longer each restart is than the last. The default is 1.
func WithTMult(value int) wick.Option {
	return wick.With("T_mult", value)
}

// WithStepSizeUp sets the steps in which a cycle rises. The default is 2000.
func WithStepSizeUp(value int) wick.Option {
	return wick.With("step_size_up", value)
}

// WithStepSizeDown sets the steps in which a cycle falls. By default, they are as many.
func WithStepSizeDown(value int) wick.Option {
	return wick.With("step_size_down", value)
}

// WithPctStart sets the share of one cycle in which the rate rises. The default is 0.3.
func WithPctStart(value float64) wick.Option {
	return wick.With("pct_start", value)
}

// WithAnnealStrategy sets the curve of one cycle. The default is [AnnealCos].
func WithAnnealStrategy(value AnnealStrategy) wick.Option {
	return wick.With("anneal_strategy", string(value))
}

// WithCycleMomentum sets whether the momentum falls as the rate rises. By default it does.
func WithCycleMomentum(value bool) wick.Option {
	return wick.With("cycle_momentum", value)
}

// WithBaseMomentum sets a cycle's lowest momentum, for all groups or for each. The default is 0.8,
// but 0.85 for one cycle.
func WithBaseMomentum(values ...float64) wick.Option {
	return wick.With("base_momentum", slices.Clone(values))
}

// WithMaxMomentum sets a cycle's highest momentum, for all groups or for each. The default is 0.9,
// but 0.95 for one cycle.
func WithMaxMomentum(values ...float64) wick.Option {
	return wick.With("max_momentum", slices.Clone(values))
}

// WithDivFactor sets the peak rate over the first. The default is 25.
func WithDivFactor(value float64) wick.Option {
	return wick.With("div_factor", value)
}

// WithFinalDivFactor sets the first rate over the last. The default is 10000.
func WithFinalDivFactor(value float64) wick.Option {
	return wick.With("final_div_factor", value)
}

// WithThreePhase sets whether one cycle returns to its first rate before it falls to its last.
func WithThreePhase(value bool) wick.Option {
	return wick.With("three_phase", value)
}

// WithPatience sets how many steps may go by with no improvement. The default is 10.
func WithPatience(value int) wick.Option {
	return wick.With("patience", value)
}

// WithThreshold sets by how much a metric must beat the best so far. The default is 1e-4.
func WithThreshold(value float64) wick.Option {
	return wick.With("threshold", value)
}

// WithCooldown sets the steps after a cut that do not count against the patience.
func WithCooldown(value int) wick.Option {
	return wick.With("cooldown", value)
}

// WithMinLR sets the rate below which no cut goes, for all groups or for each.
func WithMinLR(values ...float64) wick.Option {
	return wick.With("min_lr", slices.Clone(values))
}

package optim

import "example.com/wick"

// WithBetas sets the decay rates of Adam's two averages. The defaults are 0.9 and 0.999.
func WithBetas(first, second float64) wick.Option {
	return wick.With("betas", []float64{first, second})
}

// WithLR sets the learning rate. The default is 0.01 for RMSprop and Adagrad, and 0.001 for the
// others.
func WithLR(value float64) wick.Option {
	return wick.With("lr", value)
}

// WithMomentum sets the momentum of SGD or RMSprop. The default is 0.
func WithMomentum(value float64) wick.Option {
	return wick.With("momentum", value)
}

// WithDampening sets how much of a gradient SGD's momentum leaves out. The default is 0.
func WithDampening(value float64) wick.Option {
	return wick.With("dampening", value)
}

// WithWeightDecay sets the weight decay. The default is 0.01 for AdamW, and 0 for the others.
func WithWeightDecay(value float64) wick.Option {
	return wick.With("weight_decay", value)
}

// WithDecoupledWeightDecay sets whether Adam decays its weights as AdamW does.
func WithDecoupledWeightDecay(value bool) wick.Option {
	return wick.With("decoupled_weight_decay", value)
}

// WithNesterov sets whether SGD uses Nesterov's momentum.
func WithNesterov(value bool) wick.Option {
	return wick.With("nesterov", value)
}

// WithMaximize sets whether the optimizer climbs the gradient.
func WithMaximize(value bool) wick.Option {
	return wick.With("maximize", value)
}

// WithEps sets what an optimizer adds to its divisor, or the smallest cut that [ReduceLROnPlateau]
// makes. The default is 1e-10 for Adagrad, and 1e-8 for the others.
func WithEps(value float64) wick.Option {
	return wick.With("eps", value)
}

// WithAMSGrad sets whether Adam divides by the largest average of the squares so far.
func WithAMSGrad(value bool) wick.Option {
	return wick.With("amsgrad", value)
}

// WithAlpha sets the decay rate of RMSprop's averages. The default is 0.99.
func WithAlpha(value float64) wick.Option {
	return wick.With("alpha", value)
}

// WithCentered sets whether RMSprop divides by the gradients' deviation from their mean.
func WithCentered(value bool) wick.Option {
	return wick.With("centered", value)
}

// WithLRDecay sets how fast Adagrad's rate falls with its steps. The default is 0.
func WithLRDecay(value float64) wick.Option {
	return wick.With("lr_decay", value)
}

// WithInitialAccumulatorValue sets where Adagrad's sums start. The default is 0.
func WithInitialAccumulatorValue(value float64) wick.Option {
	return wick.With("initial_accumulator_value", value)
}

// WithNormType sets the order of a norm, which is positive or infinite. The default is 2.
func WithNormType(value float64) wick.Option {
	return wick.With("norm_type", value)
}

// WithErrorIfNonfinite makes a norm that is infinite or NaN an error. It waits for the device.
func WithErrorIfNonfinite(value bool) wick.Option {
	return wick.With("error_if_nonfinite", value)
}

package nn

import "example.com/wick"

// CELU applies [wick.Tensor.CELU].
type CELU struct{ builtin }

// NewCELU returns a new [CELU].
//
// Options: [wick.WithAlpha].
func NewCELU(options ...wick.Option) *CELU {
	return &CELU{newBuiltin("CELU", options)}
}

// ELU applies [wick.Tensor.ELU].
type ELU struct{ builtin }

// NewELU returns a new [ELU].
//
// Options: [wick.WithAlpha].
func NewELU(options ...wick.Option) *ELU {
	return &ELU{newBuiltin("ELU", options)}
}

// GELU applies [wick.Tensor.GELU].
type GELU struct{ builtin }

// NewGELU returns a new [GELU].
//
// Options: [wick.WithApproximate].
func NewGELU(options ...wick.Option) *GELU {
	return &GELU{newBuiltin("GELU", options)}
}

// GLU applies [wick.Tensor.GLU].
type GLU struct{ builtin }

// NewGLU returns a new [GLU].
//
// Options: [wick.WithDim].
func NewGLU(options ...wick.Option) *GLU {
	return &GLU{newBuiltin("GLU", options)}
}

// Hardshrink applies [wick.Tensor.HardShrink].
type Hardshrink struct{ builtin }

// NewHardshrink returns a new [Hardshrink].
//
// Options: [wick.WithLambd].
func NewHardshrink(options ...wick.Option) *Hardshrink {
	return &Hardshrink{newBuiltin("Hardshrink", options)}
}

// Hardsigmoid applies [wick.Tensor.HardSigmoid].
type Hardsigmoid struct{ builtin }

// NewHardsigmoid returns a new [Hardsigmoid].
func NewHardsigmoid() *Hardsigmoid {
	return &Hardsigmoid{newBuiltin("Hardsigmoid", nil)}
}

// Hardswish applies [wick.Tensor.HardSwish].
type Hardswish struct{ builtin }

// NewHardswish returns a new [Hardswish].
func NewHardswish() *Hardswish {
	return &Hardswish{newBuiltin("Hardswish", nil)}
}

// Hardtanh applies [wick.Tensor.HardTanh].
type Hardtanh struct{ builtin }

// NewHardtanh returns a new [Hardtanh].
//
// Options: [wick.WithMinVal], [wick.WithMaxVal].
func NewHardtanh(options ...wick.Option) *Hardtanh {
	return &Hardtanh{newBuiltin("Hardtanh", options)}
}

// LeakyReLU applies [wick.Tensor.LeakyReLU].
type LeakyReLU struct{ builtin }

// NewLeakyReLU returns a new [LeakyReLU].
//
// Options: [wick.WithNegativeSlope].
func NewLeakyReLU(options ...wick.Option) *LeakyReLU {
	return &LeakyReLU{newBuiltin("LeakyReLU", options)}
}

// LogSigmoid applies [wick.Tensor.LogSigmoid].
type LogSigmoid struct{ builtin }

// NewLogSigmoid returns a new [LogSigmoid].
func NewLogSigmoid() *LogSigmoid {
	return &LogSigmoid{newBuiltin("LogSigmoid", nil)}
}

// Mish applies [wick.Tensor.Mish].
type Mish struct{ builtin }

// NewMish returns a new [Mish].
func NewMish() *Mish {
	return &Mish{newBuiltin("Mish", nil)}
}

// ReLU applies [wick.Tensor.ReLU].
type ReLU struct{ builtin }

// NewReLU returns a new [ReLU].
func NewReLU() *ReLU {
	return &ReLU{newBuiltin("ReLU", nil)}
}

// ReLU6 applies [wick.Tensor.ReLU6].
type ReLU6 struct{ builtin }

// NewReLU6 returns a new [ReLU6].
func NewReLU6() *ReLU6 {
	return &ReLU6{newBuiltin("ReLU6", nil)}
}

// SELU applies [wick.Tensor.SELU].
type SELU struct{ builtin }

// NewSELU returns a new [SELU].
func NewSELU() *SELU {
	return &SELU{newBuiltin("SELU", nil)}
}

// Sigmoid applies [wick.Tensor.Sigmoid].
type Sigmoid struct{ builtin }

// NewSigmoid returns a new [Sigmoid].
func NewSigmoid() *Sigmoid {
	return &Sigmoid{newBuiltin("Sigmoid", nil)}
}

// SiLU applies [wick.Tensor.SiLU].
type SiLU struct{ builtin }

// NewSiLU returns a new [SiLU].
func NewSiLU() *SiLU {
	return &SiLU{newBuiltin("SiLU", nil)}
}

// Softplus applies [wick.Tensor.Softplus].
type Softplus struct{ builtin }

// NewSoftplus returns a new [Softplus].
//
// Options: [wick.WithBeta], [wick.WithThreshold].
func NewSoftplus(options ...wick.Option) *Softplus {
	return &Softplus{newBuiltin("Softplus", options)}
}

// Softshrink applies [wick.Tensor.SoftShrink].
type Softshrink struct{ builtin }

// NewSoftshrink returns a new [Softshrink].
//
// Options: [wick.WithLambd].
func NewSoftshrink(options ...wick.Option) *Softshrink {
	return &Softshrink{newBuiltin("Softshrink", options)}
}

// Softsign applies [wick.Tensor.Softsign].
type Softsign struct{ builtin }

// NewSoftsign returns a new [Softsign].
func NewSoftsign() *Softsign {
	return &Softsign{newBuiltin("Softsign", nil)}
}

// Tanh applies [wick.Tensor.Tanh].
type Tanh struct{ builtin }

// NewTanh returns a new [Tanh].
func NewTanh() *Tanh {
	return &Tanh{newBuiltin("Tanh", nil)}
}

// Softmax applies [wick.Tensor.Softmax].
type Softmax struct{ builtin }

// NewSoftmax returns a new [Softmax].
func NewSoftmax(dim int) *Softmax {
	return &Softmax{newBuiltin("Softmax", nil, dim)}
}

// LogSoftmax applies [wick.Tensor.LogSoftmax].
type LogSoftmax struct{ builtin }

// NewLogSoftmax returns a new [LogSoftmax].
func NewLogSoftmax(dim int) *LogSoftmax {
	return &LogSoftmax{newBuiltin("LogSoftmax", nil, dim)}
}

// Threshold applies [wick.Tensor.Threshold].
type Threshold struct{ builtin }

// NewThreshold returns a new [Threshold].
func NewThreshold(threshold, value float64) *Threshold {
	return &Threshold{newBuiltin("Threshold", nil, threshold, value)}
}

// PReLU is a leaky ReLU whose slope is learnt.
type PReLU struct{ weighted }

// NewPReLU returns a new [PReLU].
//
// Options: [WithNumParameters], [WithInit], [wick.WithDevice], [wick.WithDType].
func NewPReLU(options ...wick.Option) *PReLU {
	return &PReLU{weighted{newBuiltin("PReLU", options)}}
}

package wick

import (
	"slices"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithGradient gives [Tensor.Backward] or [Grad] the gradient of each output. It may be omitted for
// an output with a single element.
func WithGradient(gradients ...*Tensor) option.WithGradient {
	return option.New[option.WithGradient]("gradient", gradients)
}

// WithRetainGraph keeps the graph's saved tensors for another backward pass.
func WithRetainGraph(retain bool) option.WithRetainGraph {
	return option.New[option.WithRetainGraph]("retain_graph", retain)
}

// WithCreateGraph records the backward pass itself, so that higher-order gradients can be computed.
func WithCreateGraph(create bool) option.WithCreateGraph {
	return option.New[option.WithCreateGraph]("create_graph", create)
}

// WithAllowUnused makes [Grad] give nil, not an error, for an input that the outputs do not use.
func WithAllowUnused(allow bool) option.WithAllowUnused {
	return option.New[option.WithAllowUnused]("allow_unused", allow)
}

func readGradOptions(options []option.Setting) (*abi.CGradOptions, []*Tensor, error) {
	var gradients []*Tensor
	var retain, create, allowUnused bool
	err := option.Read(options, map[string]any{
		"gradient":     &gradients,
		"retain_graph": &retain,
		"create_graph": &create,
		"allow_unused": &allowUnused,
	})
	return &abi.CGradOptions{
		RetainGraph: abi.BoolOf(retain),
		CreateGraph: abi.BoolOf(create),
		AllowUnused: abi.BoolOf(allowUnused),
	}, gradients, err
}

// Backward computes the gradient of t with respect to each leaf, and accumulates it in the leaf's
// [Tensor.Grad]. If Backward fails, or t is a failed tensor, an optimizer's Step returns an error
// until a Backward succeeds or ZeroGrad is called. For a failed tensor, that holds only on this
// goroutine.
//
// Options: [WithGradient], [WithRetainGraph], [WithCreateGraph].
func (t *Tensor) Backward(options ...BackwardOption) error {
	return abi.NoteBackward(t.backward(option.List(options)))
}

func (t *Tensor) backward(options []option.Setting) error {
	settings, gradients, err := readGradOptions(options)
	if err != nil {
		return err
	}
	if len(gradients) > 1 {
		return abi.Fail(ErrValue, "Backward takes one gradient, not %d", len(gradients))
	}
	return lend(
		slices.Concat([]*Tensor{t}, gradients, []*Tensor{nil}),
		func(handles []abi.Handle) error {
			return abi.Backward(handles[0], handles[1], settings)
		},
	)
}

// Grad returns the gradient of the outputs' sum with respect to each input. An output with several
// elements needs [WithGradient]. It does not accumulate into any [Tensor.Grad].
//
// Options: [WithGradient], [WithRetainGraph], [WithCreateGraph], [WithAllowUnused].
func Grad(outputs, inputs []*Tensor, options ...GradOption) (results []*Tensor, err error) {
	settings, gradients, err := readGradOptions(option.List(options))
	if err != nil {
		return nil, err
	}
	err = lend(slices.Concat(outputs, inputs, gradients), func(handles []abi.Handle) error {
		rest := handles[len(outputs):]
		made, err := abi.Grad(
			handles[:len(outputs)],
			rest[:len(inputs)],
			rest[len(inputs):],
			settings,
		)
		if err == nil {
			results = wrapAll(made)
		}
		return err
	})
	return results, err
}

// Grad returns a new handle to the accumulated gradient, or nil. A scope may free that handle, but
// never the gradient itself.
func (t *Tensor) Grad() *Tensor { return t.derive(abi.TensorGetGrad) }

// SetGrad replaces the accumulated gradient. Nil clears it.
func (t *Tensor) SetGrad(gradient *Tensor) error {
	abi.ForgetBackward()
	return lend(
		[]*Tensor{t, gradient},
		func(handles []abi.Handle) error { return abi.TensorSetGrad(handles[0], handles[1]) },
	)
}

// SetRequiresGrad sets whether autograd computes a gradient for this leaf tensor.
func (t *Tensor) SetRequiresGrad(requires bool) error {
	return t.do(
		func(handle abi.Handle) error { return abi.TensorSetRequiresGrad(handle, requires) },
	)
}

// RetainGrad makes the backward pass populate [Tensor.Grad] even though t is not a leaf.
func (t *Tensor) RetainGrad() error { return t.do(abi.TensorRetainGrad) }

// DetachInPlace detaches t from the autograd graph, so that it no longer requires a gradient.
func (t *Tensor) DetachInPlace() error { return t.do(abi.Detach) }

func checkGradients(
	check func(abi.Callback, []abi.Handle, abi.Arguments) error,
	function func([]*Tensor) *Tensor,
	inputs []*Tensor,
	options []option.Setting,
) error {
	if function == nil {
		return abi.Fail(ErrValue, "the function to check is nil")
	}
	return lend(inputs, func(handles []abi.Handle) error {
		return withArguments(options, nil, func(arguments abi.Arguments) error {
			return check(oneResultCallback(function), handles, arguments)
		})
	})
}

// GradCheck checks the gradient of function against central finite differences. Each input that
// requires a gradient is checked, and must be float64 or complex128. The error describes a
// mismatch.
//
// Options: [WithEps], [WithAtol], [WithRtol].
func GradCheck(
	function func(inputs []*Tensor) *Tensor,
	inputs []*Tensor,
	options ...GradCheckOption,
) error {
	return checkGradients(abi.GradCheck, function, inputs, option.List(options))
}

// GradGradCheck is like [GradCheck], but checks second-order gradients.
func GradGradCheck(
	function func(inputs []*Tensor) *Tensor,
	inputs []*Tensor,
	options ...GradCheckOption,
) error {
	return checkGradients(abi.GradGradCheck, function, inputs, option.List(options))
}

package wick

import (
	"slices"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithGradient gives [Tensor.Backward] or [Grad] the gradient of each output. One that has a single
// element can go without.
func WithGradient(gradients ...*Tensor) option.WithGradient {
	return option.New[option.WithGradient]("gradient", gradients)
}

// WithRetainGraph keeps what the graph saved, for another pass.
func WithRetainGraph(retain bool) option.WithRetainGraph {
	return option.New[option.WithRetainGraph]("retain_graph", retain)
}

// WithCreateGraph records the pass itself, so that the gradients can be differentiated.
func WithCreateGraph(create bool) option.WithCreateGraph {
	return option.New[option.WithCreateGraph]("create_graph", create)
}

// WithAllowUnused makes [Grad] give nil, not an error, for an input that the outputs do not use.
func WithAllowUnused(allow bool) option.WithAllowUnused {
	return option.New[option.WithAllowUnused]("allow_unused", allow)
}

func readGradOptions(
	options []option.Setting,
) (settings abi.GradOptions, gradients []*Tensor, err error) {
	err = option.Read(options, map[string]any{
		"gradient":     &gradients,
		"retain_graph": &settings.RetainGraph,
		"create_graph": &settings.CreateGraph,
		"allow_unused": &settings.AllowUnused,
	})
	return settings, gradients, err
}

// Backward adds t's gradient to the [Tensor.Grad] of each leaf that it came from. If it fails, or t
// has failed, an optimizer's Step is an error until a Backward succeeds or ZeroGrad is called.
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

// Grad returns the gradient of the outputs' sum with respect to each input. No [Tensor.Grad]
// changes.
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

// Grad returns a new handle to what backward has accumulated, or nil. The gradient itself belongs
// to no scope.
func (t *Tensor) Grad() *Tensor { return t.derive(abi.GetGrad) }

// SetGrad replaces the accumulated gradient. Nil clears it.
func (t *Tensor) SetGrad(gradient *Tensor) error {
	return lend(
		[]*Tensor{t, gradient},
		func(handles []abi.Handle) error { return abi.SetGrad(handles[0], handles[1]) },
	)
}

// SetRequiresGrad starts or stops the tracking of a leaf.
func (t *Tensor) SetRequiresGrad(requires bool) error {
	return t.do(func(handle abi.Handle) error { return abi.SetRequiresGrad(handle, requires) })
}

// RetainGrad makes backward fill in [Tensor.Grad] although t is no leaf.
func (t *Tensor) RetainGrad() error { return t.do(abi.RetainGrad) }

// DetachInPlace cuts t from the graph that made it, and stops its tracking.
func (t *Tensor) DetachInPlace() error { return t.do(abi.DetachInPlace) }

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

// GradCheck compares the gradient of function with central differences, for each input that
// requires a gradient. Those must be float64 or complex128. The error describes a mismatch.
//
// Options: [WithEps], [WithAtol], [WithRtol].
func GradCheck(
	function func(inputs []*Tensor) *Tensor,
	inputs []*Tensor,
	options ...GradCheckOption,
) error {
	return checkGradients(abi.GradCheck, function, inputs, option.List(options))
}

// GradGradCheck is [GradCheck] for the gradient of the gradient.
func GradGradCheck(
	function func(inputs []*Tensor) *Tensor,
	inputs []*Tensor,
	options ...GradCheckOption,
) error {
	return checkGradients(abi.GradGradCheck, function, inputs, option.List(options))
}

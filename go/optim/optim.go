// Package optim provides optimizers and learning-rate schedulers. They and their state belong to no
// scope.
package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Internal is for the module's other packages. Programs cannot call it.
func Internal(bridge.Key) bridge.StatefulOf {
	return func(value any) (bridge.Stateful, bool) {
		switch v := value.(type) {
		case *Optimizer:
			return bridge.Stateful{Object: v.native()}, true
		case *LRScheduler:
			return bridge.Stateful{Object: v.native()}, true
		case *ReduceLROnPlateau:
			return bridge.Stateful{Object: (*LRScheduler)(v).native()}, true
		case *GradScaler:
			return bridge.Stateful{Object: v.native()}, true
		}
		return bridge.Stateful{}, false
	}
}

// Optimizer updates parameters from their gradients. One goroutine may use it at a time.
type Optimizer struct{ object *abi.Object }

func withParameters(
	parameters []*wick.Tensor,
	options []option.Setting,
	use func([]abi.Handle, abi.Arguments) error,
) error {
	return core.Lend(parameters, func(handles []abi.Handle) error {
		return core.Pack(options, nil, func(arguments abi.Arguments) error {
			return use(handles, arguments)
		})
	})
}

func newOptimizer(
	kind string,
	parameters []*wick.Tensor,
	options []option.Setting,
) (*Optimizer, error) {
	create := func(handles []abi.Handle, arguments abi.Arguments) (*abi.Object, error) {
		return abi.OptimizerNew(kind, handles, arguments)
	}
	return optimizerFrom(create, parameters, options)
}

func optimizerFrom(
	create func([]abi.Handle, abi.Arguments) (*abi.Object, error),
	parameters []*wick.Tensor,
	options []option.Setting,
) (*Optimizer, error) {
	var object *abi.Object
	build := func(handles []abi.Handle, arguments abi.Arguments) (err error) {
		abi.ForgetBackward()
		object, err = create(handles, arguments)
		return err
	}
	if err := withParameters(parameters, options, build); err != nil {
		return nil, err
	}
	return &Optimizer{object}, nil
}

func (o *Optimizer) native() *abi.Object {
	if o == nil {
		return nil
	}
	return o.object
}

// Step updates each parameter that has a gradient. After a failed Backward, it returns an error and
// changes no parameter.
func (o *Optimizer) Step() error {
	if err := abi.CheckBackward(); err != nil {
		return err
	}
	return abi.OptimizerStep(o.native())
}

func (o *Optimizer) zeroGrad(setToNone bool) error {
	abi.ForgetBackward()
	return abi.OptimizerZeroGrad(o.native(), setToNone)
}

// ZeroGrad resets the gradients to nil. It fails only if the optimizer is nil or freed, in which
// case Step fails too.
func (o *Optimizer) ZeroGrad() error { return o.zeroGrad(true) }

// ZeroGradInPlace fills the gradients with zeros, as PyTorch's set_to_none=False does.
func (o *Optimizer) ZeroGradInPlace() error { return o.zeroGrad(false) }

// AddParamGroup adds a parameter group. Omitted options take the values that the optimizer was
// created with. The parameters given to the constructor are group 0.
func (o *Optimizer) AddParamGroup(parameters []*wick.Tensor, options ...ParamGroupOption) error {
	add := func(handles []abi.Handle, arguments abi.Arguments) error {
		return abi.OptimizerAddParamGroup(o.native(), handles, arguments)
	}
	return withParameters(parameters, option.List(options), add)
}

// GroupCount returns the number of parameter groups.
func (o *Optimizer) GroupCount() (int, error) { return abi.OptimizerGroupCount(o.native()) }

// LR returns the first group's learning rate.
func (o *Optimizer) LR() (float64, error) { return o.GroupLR(0) }

// SetLR sets the learning rate of all groups.
func (o *Optimizer) SetLR(lr float64) error { return abi.OptimizerSetLR(o.native(), lr) }

// GroupLR returns one group's learning rate.
func (o *Optimizer) GroupLR(group int) (float64, error) {
	return abi.OptimizerGetGroupLR(o.native(), group)
}

// SetGroupLR sets one group's learning rate.
func (o *Optimizer) SetGroupLR(group int, lr float64) error {
	return abi.OptimizerSetGroupLR(o.native(), group, lr)
}

// SetMomentum sets the momentum of all groups, or Adam's first beta.
func (o *Optimizer) SetMomentum(momentum float64) error {
	return abi.OptimizerSetMomentum(o.native(), momentum)
}

// SetGroupMomentum is SetMomentum for one group.
func (o *Optimizer) SetGroupMomentum(group int, momentum float64) error {
	return abi.OptimizerSetGroupMomentum(o.native(), group, momentum)
}

// StateDict returns the parameter groups' options and each parameter's state, for [wick.Save]. The
// buffers are shared, not copied.
func (o *Optimizer) StateDict() (map[string]*wick.Tensor, error) {
	return core.Tensors(abi.OptimizerStateDict(o.native()))
}

// LoadStateDict restores the result of StateDict, including the options. If the state dict does not
// match, nothing changes.
func (o *Optimizer) LoadStateDict(state map[string]*wick.Tensor) error {
	return core.LoadInto(abi.OptimizerLoadStateDict, o.native(), state)
}

// Free releases the optimizer. Its state is freed once its schedulers have been released too.
func (o *Optimizer) Free() { o.native().Free() }

// ClipGradNorm scales the gradients down so that their total norm, taken as one vector, is at most
// maxNorm. It returns the total norm before clipping.
func ClipGradNorm(
	parameters []*wick.Tensor,
	maxNorm float64,
	options ...ClipGradNormOption,
) (*wick.Tensor, error) {
	var norm abi.Handle
	clip := func(handles []abi.Handle, arguments abi.Arguments) (err error) {
		norm, err = abi.ClipGradNorm(handles, maxNorm, arguments)
		return err
	}
	if err := withParameters(parameters, option.List(options), clip); err != nil {
		return nil, err
	}
	return core.Wrap(norm, nil), nil
}

// ClipGradValue clamps each element of the gradients to between -value and value.
func ClipGradValue(parameters []*wick.Tensor, value float64) error {
	return core.Lend(parameters, func(handles []abi.Handle) error {
		return abi.ClipGradValue(handles, value)
	})
}

package nn

import (
	"fmt"
	"runtime"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// withModule builds a temporary native module from the model's parts and calls use with it, so that
// C++ does the work as it would for a C++ model.
func (p *parts) withModule(use func(*abi.Object) error) error {
	defer runtime.KeepAlive(p)
	module, err := abi.ModuleNew("Module", abi.Arguments{})
	if err != nil {
		return err
	}
	defer module.Free()
	for _, part := range p.named {
		if err := part.addTo(module); err != nil {
			return fmt.Errorf("%q of the model: %w", part.name, err)
		}
	}
	return use(module)
}

func (p part) addTo(module *abi.Object) error {
	switch {
	case p.layer.err != nil:
		return p.layer.err
	case p.tensor == nil:
		return abi.ModuleAdd(module, p.name, abi.MemberModule, p.layer.object.Handle())
	}
	role := abi.MemberParameter
	if p.buffer {
		role = abi.MemberBuffer
	}
	return core.Lend(
		[]*wick.Tensor{p.tensor},
		func(handles []abi.Handle) error { return abi.ModuleAdd(module, p.name, role, handles[0]) },
	)
}

func withModule(model any, use func(*abi.Object) error) error {
	found, err := partsOf(model)
	if err != nil {
		return err
	}
	return found.withModule(use)
}

func withState(
	model any,
	of func(*abi.Object) (*abi.Object, error),
	use func(*abi.Object) error,
) error {
	return withModule(model, func(module *abi.Object) error {
		state, err := of(module)
		if err != nil {
			return err
		}
		defer state.Free()
		return use(state)
	})
}

// Named is a tensor of a model, with its dotted name. The tensor is a new handle, which a scope may
// free without affecting the model.
type Named struct {
	Name   string
	Tensor *wick.Tensor
}

func listState(model any, of func(*abi.Object) (*abi.Object, error)) (list []Named, err error) {
	err = withState(model, of, func(state *abi.Object) error {
		return abi.EachEntry(state, func(name string, handle abi.Handle) {
			list = append(list, Named{name, core.Wrap(handle, nil)})
		})
	})
	return list, err
}

// NamedParameters returns each parameter once, however many names it has.
func NamedParameters(model any) ([]Named, error) {
	return listState(model, abi.ModuleNamedParameters)
}

// NamedBuffers returns each buffer once.
func NamedBuffers(
	model any,
) ([]Named, error) {
	return listState(model, abi.ModuleNamedBuffers)
}

// Parameters returns each parameter once. If the model is invalid, it returns a single failed
// tensor, whose error an optimizer's constructor then reports.
func Parameters(model any) []*wick.Tensor {
	named, err := NamedParameters(model)
	if err != nil {
		return []*wick.Tensor{wick.Failed(err)}
	}
	tensors := make([]*wick.Tensor, len(named))
	for i, parameter := range named {
		tensors[i] = parameter.Tensor
	}
	return tensors
}

// CountParameters counts the elements of a model's parameters. A tied weight counts once.
func CountParameters(model any) (trainable, frozen int, err error) {
	err = withModule(model, func(module *abi.Object) (err error) {
		trainable, frozen, err = abi.ModuleCountParameters(module)
		return err
	})
	return trainable, frozen, err
}

// Summary returns a table of a model's layers and their parameter counts, to print.
func Summary(model any) (table string, err error) {
	err = withModule(model, func(module *abi.Object) (err error) {
		table, err = abi.ModuleSummary(module)
		return err
	})
	return table, err
}

// StateDict returns detached views of the parameters and buffers. A tied weight appears under each
// of its names.
func StateDict(model any) (map[string]*wick.Tensor, error) {
	named, err := listState(model, abi.ModuleStateDict)
	if err != nil {
		return nil, err
	}
	state := make(map[string]*wick.Tensor, len(named))
	for _, entry := range named {
		state[entry.Name] = entry.Tensor
	}
	return state, nil
}

func setMode(model any, training bool) error {
	found, err := partsOf(model)
	if err != nil {
		return err
	}
	return found.withModule(func(module *abi.Object) error {
		for _, mode := range found.modes {
			mode.evaluating.Store(!training)
		}
		return abi.ModuleTrain(module, training)
	})
}

// Train puts a model in training mode, which is the initial mode.
func Train(model any) error { return setMode(model, true) }

// Eval puts a model in evaluation mode.
func Eval(model any) error { return setMode(model, false) }

// SetRequiresGrad freezes or unfreezes all of a model's parameters.
func SetRequiresGrad(model any, requires bool) error {
	return withModule(
		model,
		func(module *abi.Object) error { return abi.ModuleSetRequiresGrad(module, requires) },
	)
}

// ZeroGrad drops the gradients of a model's parameters.
func ZeroGrad(model any) error {
	abi.ForgetBackward()
	return withModule(model, abi.ModuleZeroGrad)
}

// ForInference freezes a model and puts it in evaluation mode. Any number of goroutines may then
// run it.
func ForInference(model any) error {
	if err := Eval(model); err != nil {
		return err
	}
	return SetRequiresGrad(model, false)
}

// To moves a model to a device. Each parameter keeps its identity, so optimizers stay valid.
func To(model any, device wick.Device) error {
	return withModule(
		model,
		func(module *abi.Object) error { return abi.ModuleTo(module, device.Code(), abi.Default) },
	)
}

// ToType casts a model's floating-point tensors. Each parameter keeps its identity.
func ToType(model any, dtype wick.DType) error {
	return withModule(
		model,
		func(module *abi.Object) error { return abi.ModuleTo(module, abi.Default, dtype.Code()) },
	)
}

// Quantize quantizes a model's weights, which become buffers and can no longer be trained. With
// [wick.Int8], each [Linear] gets two vectors of scales. With a [wick.BlockFormat], each [Linear]
// and [Embedding] takes the nearest format that fits its rows, and other floats become float32.
func Quantize(model any, kind wick.Quantization) error {
	return withModule(model, func(module *abi.Object) error {
		if dtype, ok := kind.(wick.DType); ok {
			return abi.ModuleQuantize(module, dtype.Code())
		}
		return abi.ModuleQuantizeBlocks(module, fmt.Sprint(kind))
	})
}

// Free immediately releases all of a model's layers and tensors, including those that it shares
// with other models.
func Free(model any) error {
	found, err := partsOf(model)
	if err != nil {
		return err
	}
	for _, part := range found.named {
		part.tensor.Free()
		part.layer.object.Free()
	}
	for _, sequence := range found.sequences {
		for _, step := range sequence.steps {
			if run, native := step.(builtin); native {
				run.object.Free()
			}
		}
	}
	return nil
}

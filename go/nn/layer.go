// Package nn has layers, and treats a plain struct of them as a model.
//
// A model's parts are its exported fields that hold layers or tensors, directly or through structs,
// pointers, slices, arrays and maps. Each takes its field's name in snake case, unless a tag says
// otherwise: `wick:"name"` renames it, `wick:",buffer"` marks state that is saved but not trained,
// and `wick:"-"` leaves it out. An embedded struct adds nothing to the names. Map keys are sorted.
// An unexported field that holds a part is an error, unless it is left out.
//
// Layers belong to no scope. They are released by [Free], or by the garbage collector.
package nn

import (
	"reflect"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Layer maps one tensor to one.
type Layer interface {
	Forward(x *wick.Tensor) *wick.Tensor
}

// Func adapts a function to a [Layer] that has no parameters.
type Func func(x *wick.Tensor) *wick.Tensor

// Forward calls f.
func (f Func) Forward(x *wick.Tensor) *wick.Tensor { return f(x) }

// builtin is a native layer, or the reason that it could not be made.
type builtin struct {
	object *abi.Object
	err    error
}

// Native is a network that the library has built, such as a pretrained one. A struct that embeds it
// is a model with that network's parameters and buffers.
type Native struct{ builtin }

// Internal is for the module's other packages. Programs cannot call it.
func Internal(bridge.Key) bridge.Modules[Native] {
	adopt := func(object *abi.Object) Native { return Native{builtin{object: object}} }
	return bridge.Modules[Native]{Adopt: adopt, WithModule: withModule}
}

func newBuiltin(kind string, options []option.Setting, args ...any) builtin {
	object, err := core.MakeNamed(abi.ModuleNew, kind, options, args...)
	return builtin{object, err}
}

func (b builtin) native() builtin { return b }

// Err returns why the layer could not be made. Using the layer gives the same error.
func (b builtin) Err() error { return b.err }

// Forward applies the layer.
func (b builtin) Forward(x *wick.Tensor) *wick.Tensor {
	if b.err != nil {
		return wick.Failed(b.err)
	}
	return core.ApplyInTurn(abi.ModuleForward, b.object, x)
}

// call runs a module with arbitrary arguments, and returns its first count results.
func (b builtin) call(count int, options []option.Setting, args ...any) []*wick.Tensor {
	var handles []abi.Handle
	err := b.err
	if err == nil {
		err = core.Pack(options, args, func(arguments abi.Arguments) (err error) {
			handles, err = abi.Queued(func() ([]abi.Handle, error) {
				return abi.ModuleCall(b.object, arguments)
			})
			return err
		})
	}
	results := make([]*wick.Tensor, count)
	for i := range results {
		switch {
		case err == nil:
			results[i] = core.Wrap(handles[i], nil)
		case i == 0:
			results[i] = wick.Failed(err)
		default:
			// The results share one error, so reading it from any of them marks it as read.
			results[i] = results[0].Share()
		}
	}
	return results
}

// Parameter returns a new handle to the parameter of that name, such as "weight_hh_l0".
func (b builtin) Parameter(name string) *wick.Tensor {
	if b.err != nil {
		return wick.Failed(b.err)
	}
	return core.Wrap(abi.ModuleGetParameter(b.object, name))
}

// SetParameter replaces a parameter with t, which must have the same shape. This is how to tie two
// weights. An optimizer that was created earlier keeps the old parameter.
func (b builtin) SetParameter(name string, t *wick.Tensor) error {
	if b.err != nil {
		return b.err
	}
	return core.Lend([]*wick.Tensor{t}, func(handles []abi.Handle) error {
		return abi.ModuleSetParameter(b.object, name, handles[0])
	})
}

// RegisterForwardHook calls hook after each Forward, in its own scope. A non-nil result replaces
// the output. While a layer has a hook, [Sequential] does not fuse it.
func (b builtin) RegisterForwardHook(
	hook func(inputs []*wick.Tensor, output *wick.Tensor) *wick.Tensor,
) (*wick.Hook, error) {
	if b.err != nil {
		return nil, b.err
	}
	if hook == nil {
		return nil, abi.Fail(wick.ErrValue, "RegisterForwardHook: the hook is nil")
	}
	return core.Hook(b.object.RegisterForwardHook, func(seen []*wick.Tensor) []*wick.Tensor {
		return []*wick.Tensor{hook(seen[:len(seen)-1], seen[len(seen)-1])}
	})
}

// RegisterForwardPreHook calls hook before each Forward, in its own scope. The hook returns nil, or
// a replacement for each input, where nil keeps that input. It too keeps a layer from being fused.
func (b builtin) RegisterForwardPreHook(
	hook func(inputs []*wick.Tensor) []*wick.Tensor,
) (*wick.Hook, error) {
	if b.err != nil {
		return nil, b.err
	}
	if hook == nil {
		return nil, abi.Fail(wick.ErrValue, "RegisterForwardPreHook: the hook is nil")
	}
	return core.Hook(b.object.RegisterForwardPreHook, hook)
}

// SkipInit calls body, in which new layers leave their parameters uninitialised, for [Load] to
// fill. They touch no memory and draw no random numbers. Like [wick.NoGrad], it frees no tensors.
func SkipInit(body func() error) error {
	return abi.Block{SkipInit: true}.Run(body)
}

// weighted is a native layer that has a weight and a bias.
type weighted struct{ builtin }

func (w weighted) parameter(name string) *wick.Tensor {
	return wick.Tidy(func() *wick.Tensor {
		parameters, err := NamedParameters(w.builtin)
		if err != nil {
			return wick.Failed(err)
		}
		for _, parameter := range parameters {
			if parameter.Name == name {
				return parameter.Tensor
			}
		}
		return nil
	})
}

// Weight returns a new handle to the weight, or nil if the layer has none. For a normalised
// weight, use [EffectiveParameter].
func (w weighted) Weight() *wick.Tensor { return w.parameter("weight") }

// SetWeight is SetParameter for the weight: head.SetWeight(embedding.Weight()) ties the two.
func (w weighted) SetWeight(t *wick.Tensor) error { return w.SetParameter("weight", t) }

// Bias returns a new handle to the bias, or nil if the layer has none.
func (w weighted) Bias() *wick.Tensor { return w.parameter("bias") }

// indexed is a native max pool.
type indexed struct{ builtin }

// ForwardWithIndices is like Forward, but also returns the index of each maximum in its flattened
// channel.
func (p indexed) ForwardWithIndices(x *wick.Tensor) (values, indices *wick.Tensor) {
	results := p.call(2, []option.Setting{option.Set("return_indices", true)}, x)
	return results[0], results[1]
}

// transposed is a native transposed convolution.
type transposed struct{ weighted }

// ForwardToSize is like Forward, but chooses the output padding so that the output's last
// dimensions have these sizes.
func (t transposed) ForwardToSize(x *wick.Tensor, size ...int) *wick.Tensor {
	return t.call(1, []option.Setting{option.Set("output_size", size)}, x)[0]
}

// moduleObject converts a layer to a constructor argument. It returns the native object, or an
// error that packing the arguments then reports. A nil interface means no layer.
func moduleObject(kind, name string, layer any) any {
	given, ok := asBuiltin(layer)
	switch {
	case layer == nil:
		return nil
	case !reflect.Indirect(reflect.ValueOf(layer)).IsValid():
		return abi.Fail(wick.ErrValue, "%s: %s is nil", kind, name)
	case !ok:
		return abi.Fail(wick.ErrValue, "%s: %s must be a built-in layer", kind, name)
	case given.err != nil:
		return given.err
	}
	return given.object
}

// NewParameter turns t into a parameter: it removes t from all scopes, and makes it require a
// gradient.
func NewParameter(t *wick.Tensor) *wick.Tensor {
	if err := t.SetRequiresGrad(true); err != nil {
		return wick.Failed(err)
	}
	return t.Keep()
}

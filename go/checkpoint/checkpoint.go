// Package checkpoint saves and restores all the state that resuming a training run needs, in one
// file. For activation checkpointing, see [wick.Checkpoint].
package checkpoint

import (
	"fmt"
	"maps"
	"slices"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

var core = wick.Internal(bridge.Key{})

var statefuls = []bridge.StatefulOf{optim.Internal(bridge.Key{}), data.Internal(bridge.Key{})}

// Parts maps names to the objects that a checkpoint holds: models, optimizers, schedulers, gradient
// scalers, data loaders, generators and [Values]. A name must not contain a dot.
type Parts map[string]any

// Values holds your own tensors in a checkpoint. [Load] replaces them all with new tensors on the
// CPU.
type Values map[string]*wick.Tensor

// Save writes the parts and the default generator's state as a safetensors file. An existing file
// is replaced atomically, once the new one has been flushed to disk.
func Save(path string, parts Parts) error {
	return transfer{path: path, parts: parts}.run(slices.Sorted(maps.Keys(parts)), nil)
}

// Load restores the parts and the default generator's state. Extra parts in the file are ignored.
// If the file is corrupt, or a part does not match, nothing changes.
func Load(path string, parts Parts) error {
	return transfer{path, parts, true}.run(slices.Sorted(maps.Keys(parts)), nil)
}

type transfer struct {
	path  string
	parts Parts
	loads bool
}

// run converts the named parts to native objects, appends them to natives, and then saves or loads
// the file. It recurses so that each native object stays alive until then.
func (t transfer) run(names []string, natives []option.Setting) error {
	if len(names) == 0 {
		return core.Pack(natives, nil, func(arguments abi.Arguments) error {
			if t.loads {
				return abi.LoadCheckpoint(t.path, arguments)
			}
			return abi.SaveCheckpoint(t.path, arguments)
		})
	}
	lent := false
	err := t.lend(t.parts[names[0]], func(native any) error {
		lent = true
		return t.run(names[1:], append(natives, option.Set(names[0], native)))
	})
	if err != nil && !lent {
		return fmt.Errorf("the part %q: %w", names[0], err)
	}
	return err
}

func (t transfer) lend(part any, use func(native any) error) error {
	switch p := part.(type) {
	case *wick.Generator:
		return use(p)
	case Values:
		return t.lendValues(p, use)
	}
	for _, statefulOf := range statefuls {
		if stateful, ok := statefulOf(part); ok {
			err := use(stateful.Object)
			if err == nil && t.loads && stateful.Loaded != nil {
				stateful.Loaded()
			}
			return err
		}
	}
	return nn.Internal(bridge.Key{}).
		WithModule(part, func(module *abi.Object) error { return use(module) })
}

func (t transfer) lendValues(values Values, use func(native any) error) error {
	if values == nil && t.loads {
		return abi.Fail(wick.ErrValue, "nil Values cannot be filled")
	}
	state, err := core.State(values)
	if err != nil {
		return err
	}
	if err := use(state); err != nil || !t.loads {
		state.Free()
		return err
	}
	loaded, err := core.Tensors(state, nil)
	clear(values)
	maps.Copy(values, loaded)
	return err
}

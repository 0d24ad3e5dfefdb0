// Package checkpoint keeps all that a training run needs to go on in one file. For trading time
// against memory in backward, see [wick.Checkpoint].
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

// Parts names what a checkpoint holds: models, optimizers, schedules, scalers, loaders, generators
// and [Values]. A name has no dots.
type Parts map[string]any

// Values is tensors of your own. [Load] replaces them all, with new tensors on the CPU.
type Values map[string]*wick.Tensor

// Save writes the parts and the default generator as safetensors. The file takes the place of an
// older one only when it is complete, and on the disk.
func Save(path string, parts Parts) error {
	return transfer{path: path, parts: parts}.run(slices.Sorted(maps.Keys(parts)), nil)
}

// Load restores the parts and the default generator. The file may have more parts. If it is
// damaged, or a part does not fit, nothing changes.
func Load(path string, parts Parts) error {
	return transfer{path, parts, true}.run(slices.Sorted(maps.Keys(parts)), nil)
}

type transfer struct {
	path  string
	parts Parts
	loads bool
}

// run adds the named parts to those that are native already. Each lasts until the file is done.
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

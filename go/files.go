package wick

import (
	"maps"
	"slices"

	"example.com/wick/internal/abi"
)

func stateOf(tensors map[string]*Tensor) (*abi.Object, error) {
	state, err := abi.NewState()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		err := tensors[name].do(
			func(handle abi.Handle) error { return state.SetEntry(name, handle) },
		)
		if err != nil {
			state.Free()
			return nil, err
		}
	}
	return state, nil
}

func tensorsOf(state *abi.Object, err error) (map[string]*Tensor, error) {
	if err != nil {
		return nil, err
	}
	defer state.Free()
	tensors := map[string]*Tensor{}
	return tensors, state.Entries(
		func(name string, handle abi.Handle) { tensors[name] = wrap(handle, nil) },
	)
}

// Save writes a safetensors file. It takes the place of an older one only when it is complete.
func Save(tensors map[string]*Tensor, path string) error {
	state, err := stateOf(tensors)
	if err != nil {
		return err
	}
	defer state.Free()
	return state.Save(path)
}

// Load reads a safetensors file.
func Load(path string) (map[string]*Tensor, error) { return tensorsOf(abi.LoadState(path)) }

// LoadBytes reads the bytes of a safetensors file.
func LoadBytes(
	bytes []byte,
) (map[string]*Tensor, error) {
	return tensorsOf(abi.LoadStateBytes(bytes))
}

// ReadIDX reads an IDX file, MNIST's format, plain or gzipped.
func ReadIDX(path string) *Tensor { return wrap(abi.ReadIDX(path)) }

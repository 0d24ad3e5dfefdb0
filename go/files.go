package wick

import (
	"maps"
	"slices"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

func stateOf(tensors map[string]*Tensor) (*abi.Object, error) {
	state, err := abi.StateDictNew()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		err := tensors[name].do(
			func(handle abi.Handle) error { return abi.StateDictSet(state, name, handle) },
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
	return tensors, abi.EachEntry(
		state,
		func(name string, handle abi.Handle) { tensors[name] = wrap(handle, nil) },
	)
}

// WithMmap memory-maps the file, copy-on-write, instead of copying it. While the tensors are alive
// the file may be replaced, as [Save] does, but must not be modified in place.
func WithMmap(mmap bool) option.WithMmap { return option.New[option.WithMmap]("mmap", mmap) }

// WithSelect loads only the tensors under a prefix, and removes it: "model" loads "model.fc.bias"
// as "fc.bias".
func WithSelect(
	name string,
) option.WithSelect {
	return option.New[option.WithSelect]("select", name)
}

// WithStripPrefix removes a prefix, such as "module.", from the loaded names that have it. It
// applies after [WithSelect].
func WithStripPrefix(prefix string) option.WithStripPrefix {
	return option.New[option.WithStripPrefix]("strip_prefix", prefix)
}

// WithRename maps loaded names to new ones, after [WithStripPrefix]. Mapping "fc" to "head" also
// turns "fc.bias" into "head.bias". The longest match wins, and an old name that matches nothing is
// an error.
func WithRename(names map[string]string) option.WithRename {
	pairs := []string{}
	for _, old := range slices.Sorted(maps.Keys(names)) {
		pairs = append(pairs, old, names[old])
	}
	return option.New[option.WithRename]("rename", pairs)
}

// WithMetadata saves key-value text with the tensors. Only safetensors files can store it.
func WithMetadata(metadata map[string]string) option.WithMetadata {
	return option.New[option.WithMetadata]("metadata", metadata)
}

// WithMetadataInto makes loading store the file's metadata in *metadata. For a PyTorch checkpoint,
// that is every value but the tensors, such as "epoch".
func WithMetadataInto(metadata *map[string]string) option.WithMetadataInto {
	return option.New[option.WithMetadataInto]("metadata_into", metadata)
}

// WithSkippedInto makes loading store in *skipped what it passed over in the file, such as an array
// of strings or an instance of a class. Each entry says what the item is, under its name.
func WithSkippedInto(skipped *map[string]string) option.WithSkippedInto {
	return option.New[option.WithSkippedInto]("skipped_into", skipped)
}

func saveState(state *abi.Object, path string, options []option.Setting) error {
	var metadata map[string]string
	if err := option.Read(options, map[string]any{"metadata": &metadata}); err != nil {
		return err
	}
	if err := abi.SetMetadata(state, metadata); err != nil {
		return err
	}
	return abi.Save(state, path)
}

func loadState(
	options []option.Setting,
	read func(abi.Arguments) (*abi.Object, error),
) (*abi.Object, error) {
	var metadata, skipped *map[string]string
	own, native := option.Split(options, "metadata_into", "skipped_into")
	targets := map[string]any{"metadata_into": &metadata, "skipped_into": &skipped}
	if err := option.Read(own, targets); err != nil {
		return nil, err
	}
	var state *abi.Object
	err := withArguments(native, nil, func(arguments abi.Arguments) (err error) {
		if state, err = read(arguments); err == nil && metadata != nil {
			*metadata, err = abi.MetadataOf(state)
		}
		if err == nil && skipped != nil {
			*skipped, err = abi.MapOf(abi.StateDictSkipped(state))
		}
		return err
	})
	return state, err
}

// Save writes NumPy's format for the extensions .npy and .npz, and otherwise safetensors. An
// existing file is replaced atomically.
//
// Options: [WithMetadata].
func Save(tensors map[string]*Tensor, path string, options ...SaveOption) error {
	state, err := stateOf(tensors)
	if err != nil {
		return err
	}
	defer state.Free()
	return saveState(state, path, option.List(options))
}

// Load reads safetensors, .npy, .npz, a PyTorch checkpoint, a TorchScript archive or an index of
// shards, whatever the file's extension. Nested tensors get dotted names, and a file's one unnamed
// tensor is "tensor". A pickled module gives its state dict, and float8 is widened to bfloat16. No
// code in a file runs.
//
// Options: [WithDevice], [WithMmap], [WithSelect], [WithStripPrefix], [WithRename],
// [WithMetadataInto], [WithSkippedInto].
func Load(path string, options ...LoadOption) (map[string]*Tensor, error) {
	return tensorsOf(
		loadState(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
			return abi.Load(path, arguments)
		}),
	)
}

// LoadBytes is like [Load], but reads a file's bytes from memory. It always copies them.
func LoadBytes(bytes []byte, options ...LoadOption) (map[string]*Tensor, error) {
	return tensorsOf(
		loadState(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
			return abi.LoadBytes(bytes, arguments)
		}),
	)
}

// ReadIDX reads an IDX file, MNIST's format, plain or gzipped.
func ReadIDX(path string) *Tensor { return wrap(abi.ReadIDX(path)) }

package nn

import (
	"fmt"
	"io/fs"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Save writes a model's state dict as [wick.Save] does, with PyTorch's names for the built-in
// layers.
func Save(model any, path string, options ...wick.SaveOption) error {
	return withState(
		model,
		abi.ModuleStateDict,
		func(state *abi.Object) error { return core.Save(state, path, option.List(options)) },
	)
}

// LoadResult lists the keys that only the model or only the state dict has.
type LoadResult struct {
	// MissingKeys names the model's tensors that the state dict lacks, which stay unchanged.
	MissingKeys []string
	// UnexpectedKeys names the state dict's tensors that the model lacks.
	UnexpectedKeys []string
}

// WithStrict sets whether loading fails on a missing or an unexpected name. By default it does.
func WithStrict(strict bool) option.NnWithStrict {
	return option.New[option.NnWithStrict]("strict", strict)
}

// WithAssign makes loading adopt each tensor's memory and dtype instead of copying its values.
func WithAssign(assign bool) option.NnWithAssign {
	return option.New[option.NnWithAssign]("assign", assign)
}

// WithResultInto stores in *result the missing and unexpected keys that WithStrict(false) allowed.
func WithResultInto(result *LoadResult) option.NnWithResultInto {
	return option.New[option.NnWithResultInto]("result_into", result)
}

func setState(model any, state *abi.Object, options []option.Setting) error {
	var result *LoadResult
	own, native := option.Split(options, "result_into")
	if err := option.Read(own, map[string]any{"result_into": &result}); err != nil {
		return err
	}
	return withModule(model, func(module *abi.Object) error {
		return core.Pack(native, nil, func(arguments abi.Arguments) error {
			missing, unexpected, err := abi.ModuleLoadStateDict(module, state, arguments)
			if err == nil && result != nil {
				*result = LoadResult{missing, unexpected}
			}
			return err
		})
	})
}

func load(
	model any,
	options []option.Setting,
	read func(abi.Arguments) (*abi.Object, error),
) error {
	forModel, forFile := option.Split(options, "strict", "assign", "result_into")
	state, err := core.Load(forFile, read)
	if err != nil {
		return err
	}
	defer state.Free()
	return setState(model, state, forModel)
}

// Load reads a file into a model, in any format of [wick.Load]. An error lists every name that is
// missing, unexpected or misshapen, and leaves the model as it was.
//
// Options: [WithStrict], [WithAssign], [WithResultInto], and each [wick.LoadOption].
func Load(model any, path string, options ...LoadOption) error {
	return load(model, option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.Load(path, arguments)
	})
}

// LoadBytes is like [Load], but reads a file's bytes from memory.
func LoadBytes(model any, bytes []byte, options ...LoadOption) error {
	return load(model, option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.LoadBytes(bytes, arguments)
	})
}

// LoadFS is like [LoadBytes], but reads from a file system, such as an embedded one.
func LoadFS(model any, files fs.FS, name string, options ...LoadOption) error {
	bytes, err := fs.ReadFile(files, name)
	if err != nil {
		return fmt.Errorf("%w: %w", wick.ErrIO, err)
	}
	return LoadBytes(model, bytes, options...)
}

// LoadStateDict is like [Load], but takes a state dict.
//
// Options: [WithStrict], [WithAssign], [WithResultInto].
func LoadStateDict(model any, state map[string]*wick.Tensor, options ...LoadStateDictOption) error {
	return core.WithState(state, func(native *abi.Object) error {
		return setState(model, native, option.List(options))
	})
}

// Copy copies the state of src into dst, which must have the same names and shapes.
func Copy(dst, src any) error {
	return withState(
		src,
		abi.ModuleStateDict,
		func(state *abi.Object) error { return setState(dst, state, nil) },
	)
}

// Blend does Polyak averaging, for a target network or an exponential moving average of weights.
// Each floating-point tensor of dst becomes (1-share)*dst + share*src, and other tensors are
// copied.
func Blend(dst, src any, share float64) error {
	return withState(src, abi.ModuleStateDict, func(state *abi.Object) error {
		return withModule(
			dst,
			func(module *abi.Object) error { return abi.ModuleBlendStateDict(module, state, share) },
		)
	})
}

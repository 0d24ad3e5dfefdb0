// Package onnx loads models that were exported to ONNX. They run on Wick's own ops, so they can
// be fine-tuned too.
package onnx

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unsafe"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

var core = wick.Internal(bridge.Key{})

// Dimension is one size of an input or an output.
type Dimension struct {
	// Size is -1 for a dynamic dimension.
	Size int
	// Name is the symbolic name of a dynamic dimension, such as "batch". It may be empty.
	Name string
}

// ValueInfo is an input or an output, as the file declares it.
type ValueInfo struct {
	Name  string
	DType wick.DType
	// Shape is nil if the file does not declare even the rank.
	Shape []Dimension
	// Labels are the strings that an int64 tensor's indices stand for, where the file has strings.
	// In an input, -1 stands for any other string. For a classifier's probabilities, they name the
	// columns.
	Labels []string
	// IsSequence means that the value is passed as its items, under the names "x.0", "x.1" and so
	// on. The dtype and the shape are an item's.
	IsSequence bool
	// IsOptional means that an input may be left out, or that an output may be missing.
	IsOptional bool
}

// String returns the dtype and the shape, such as "int64 [batch, 128]".
func (v ValueInfo) String() string {
	kind := v.DType.String()
	if v.IsSequence {
		kind = "sequence of " + kind
	}
	if v.IsOptional {
		kind = "optional " + kind
	}
	if v.Shape == nil {
		return kind + " of any shape"
	}
	sizes := make([]string, len(v.Shape))
	for i, dimension := range v.Shape {
		switch {
		case dimension.Size >= 0:
			sizes[i] = strconv.Itoa(dimension.Size)
		case dimension.Name != "":
			sizes[i] = dimension.Name
		default:
			sizes[i] = "?"
		}
	}
	return fmt.Sprintf("%s [%s]", kind, strings.Join(sizes, ", "))
}

// Model is an ONNX model, whose parameters are the file's weights under their ONNX names. Any
// number of goroutines may run it at once. If it has one input and one output, it also works as an
// [nn.Layer].
type Model struct {
	nn.Native
	object          *abi.Object
	inputs, outputs []ValueInfo
	defaults        []ValueInfo
	metadata        map[string]string
}

// WithOptimize sets whether loading applies constant folding and operator fusion. It is on by
// default. If it is off, each node runs as the file defines it.
func WithOptimize(optimize bool) option.OnnxWithOptimize {
	return option.New[option.OnnxWithOptimize]("optimize", optimize)
}

// Load reads a model, and any external data files beside it. If the model uses features that Wick
// does not support, the error lists them all.
//
// Options: [wick.WithDevice], [WithOptimize].
func Load(path string, options ...LoadOption) (*Model, error) {
	return asModel(core.MakeNamed(abi.ONNXLoad, path, option.List(options)))
}

// LoadBytes is like [Load], but reads from memory a model that has no external data.
func LoadBytes(model []byte, options ...LoadOption) (*Model, error) {
	return loadBytes(model, nil, option.List(options))
}

// checkNoLinks refuses external data behind a symbolic link. An [fs.FS] does not say where a link
// leads, so a model could otherwise read any file as its weights.
func checkNoLinks(files fs.FS, folder, location string) error {
	for part := range strings.SplitSeq(path.Clean(location), "/") {
		// A file system without directory listings has no links. A missing file is reported later.
		entries, err := fs.ReadDir(files, folder)
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%w: %w", wick.ErrIO, err)
		}
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 && strings.EqualFold(entry.Name(), part) {
				return fmt.Errorf("%w: %q is behind a link, which only Load follows",
					wick.ErrFormat, location)
			}
		}
		folder = path.Join(folder, part)
	}
	return nil
}

// LoadFS is like [Load], but reads from a file system, such as an [embed.FS]. It rejects external
// data behind a symbolic link.
func LoadFS(files fs.FS, name string, options ...LoadOption) (*Model, error) {
	read := func(name string) ([]byte, error) {
		bytes, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", wick.ErrIO, err)
		}
		return bytes, nil
	}
	model, err := read(name)
	if err != nil {
		return nil, err
	}
	locations, err := abi.ONNXExternalFiles(model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	external, byPath := map[string][]byte{}, map[string][]byte{}
	for _, location := range locations {
		beside := path.Join(path.Dir(name), location)
		if byPath[beside] == nil {
			if err := checkNoLinks(files, path.Dir(name), location); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			if byPath[beside], err = read(beside); err != nil {
				return nil, err
			}
		}
		external[location] = byPath[beside]
	}
	loaded, err := loadBytes(model, external, option.List(options))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return loaded, nil
}

func loadBytes(model []byte, external map[string][]byte, options []option.Setting) (*Model, error) {
	var pairs []string
	for name, bytes := range external {
		pairs = append(pairs, name, unsafe.String(unsafe.SliceData(bytes), len(bytes)))
	}
	return asModel(core.Make(options, nil, func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.ONNXLoadBytes(model, pairs, arguments)
	}))
}

func asModel(object *abi.Object, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	m := &Model{Native: nn.Internal(bridge.Key{}).Adopt(object), object: object}
	if m.metadata, err = abi.MapOf(abi.ONNXMetadata(object)); err != nil {
		return nil, err
	}
	if m.inputs, err = describe(object, abi.ONNXInputs); err != nil {
		return nil, err
	}
	if m.defaults, err = describe(object, abi.ONNXInputsWithDefaults); err != nil {
		return nil, err
	}
	if m.outputs, err = describe(object, abi.ONNXOutputs); err != nil {
		return nil, err
	}
	return m, nil
}

func describe(
	object *abi.Object,
	list func(*abi.Object) ([]string, error),
) (values []ValueInfo, err error) {
	names, err := list(object)
	for _, name := range names {
		dtype, hasShape, sizes, sizeNames, err := abi.ONNXValueInfo(object, name)
		if err != nil {
			return nil, err
		}
		value := ValueInfo{Name: name, DType: wick.DType(dtype)}
		value.IsSequence, value.IsOptional, value.Labels, err = abi.ONNXValueKind(object, name)
		if err != nil {
			return nil, err
		}
		if hasShape {
			value.Shape = []Dimension{}
		}
		for i, size := range sizes {
			value.Shape = append(value.Shape, Dimension{int(size), sizeNames[i]})
		}
		values = append(values, value)
	}
	return values, err
}

// Inputs describes the inputs of [Model.Run]. The caller must not modify the result.
func (m *Model) Inputs() []ValueInfo { return m.inputs }

// InputsWithDefaults describes the inputs for which the file has a value. [Model.Run] takes them
// too, for that run alone. The caller must not modify the result.
func (m *Model) InputsWithDefaults() []ValueInfo { return m.defaults }

// Outputs describes the outputs of [Model.Run]. The caller must not modify the result.
func (m *Model) Outputs() []ValueInfo { return m.outputs }

// Metadata returns the key-value metadata stored in the file. The caller must not modify the
// result.
func (m *Model) Metadata() map[string]string { return m.metadata }

// Run runs the model on named inputs, and returns its outputs by name. It waits for its turn if
// all cores are running models, and stops once ctx is done.
func (m *Model) Run(
	ctx context.Context,
	inputs map[string]*wick.Tensor,
) (outputs map[string]*wick.Tensor, err error) {
	err = wick.Cancellable(ctx, func() error {
		return core.WithState(inputs, func(state *abi.Object) (err error) {
			run := func() (*abi.Object, error) { return abi.ONNXRun(m.object, state) }
			outputs, err = core.Tensors(abi.Queued(run))
			return err
		})
	})
	return outputs, err
}

// Save writes a copy of the file that the model came from, with the current parameters and buffers
// in the file's own dtypes. External data goes into one file, named as path with ".data" added. It
// is an error if the original files have changed or gone, or would be replaced.
func (m *Model) Save(path string) error { return abi.ONNXSave(m.object, path) }

// Free releases the model immediately, as [nn.Free] does.
func (m *Model) Free() { m.object.Free() }

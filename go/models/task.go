package models

import (
	"context"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
	"example.com/wick/tokenizer"
)

var (
	adopt       = nn.Internal(bridge.Key{}).Adopt
	asTokenizer = tokenizer.Internal(bridge.Key{})
)

// module is what the transformers and their tasks share.
type module struct{ object *abi.Object }

// SavePretrained writes a folder that Wick and transformers both load, with the config, the weights
// and a task's own files, such as its tokenizer. The folder appears or changes atomically. LoRA
// adapters are merged into the saved weights, and the model itself is unchanged. It is an error for
// a task that runs an ONNX file.
func (m module) SavePretrained(folder string) error {
	return abi.ModelSavePretrained(m.object, folder)
}

// Free releases the model immediately, as [nn.Free] does. Its weights stay for as long as a
// [Transformer] or a submodule that was taken from it needs them.
func (m module) Free() { m.object.Free() }

// task is a module with a transformer inside.
type task struct{ module }

// Transformer returns the network inside, which shares its weights. It is an error if that is an
// ONNX graph.
func (t task) Transformer() (*Transformer, error) {
	return asTransformer(abi.PartOf(t.object, abi.ModelTransformer))
}

// textTask is a task with a tokenizer.
type textTask struct {
	task
	maxTokens int
}

func loadTextTask(
	load func(string, abi.Arguments) (*abi.Object, error),
	name string,
	options []option.Setting,
) (t textTask, err error) {
	if t.object, err = loadPretrained(load, name, options); err == nil {
		t.maxTokens, err = abi.TextTaskMaxSeqLength(t.object)
	}
	return t, err
}

// Tokenizer returns the model's tokenizer, which outlives the model.
func (t textTask) Tokenizer() (*tokenizer.Tokenizer, error) {
	return asTokenizer(abi.TextTaskTokenizer(t.object))
}

// MaxSeqLength returns the most tokens that the model reads at once, with the special ones.
func (t textTask) MaxSeqLength() int { return t.maxTokens }

// infer calls run in its turn, inside [wick.Infer].
func infer[T any](
	ctx context.Context,
	limits []wick.InferOption,
	run func() (T, error),
) (T, error) {
	var result, none T
	err := wick.Infer(ctx, func() (err error) {
		result, err = abi.Queued(run)
		return err
	}, limits...)
	if err != nil {
		return none, err
	}
	return result, nil
}

// inferWith is like infer, and gives run all the options but the thread limit, packed for C.
func inferWith[T any](
	ctx context.Context,
	options []option.Setting,
	run func(abi.Arguments) (T, error),
) (T, error) {
	threads, native := option.Split(options, "threads")
	var limits []wick.InferOption
	for _, limit := range threads {
		limits = append(limits, wick.With(limit.Name, limit.Value))
	}
	return infer(ctx, limits, func() (T, error) { return withArguments(native, run) })
}

// withArguments returns the result of use, which gets the options packed for C.
func withArguments[T any](
	options []option.Setting,
	use func(abi.Arguments) (T, error),
) (result T, err error) {
	err = core.Pack(options, nil, func(arguments abi.Arguments) (err error) {
		result, err = use(arguments)
		return err
	})
	return result, err
}

// withHandles returns the result of use, which gets the tensors' handles.
func withHandles[T any](
	tensors []*wick.Tensor,
	use func([]abi.Handle) (T, error),
) (result T, err error) {
	err = core.Lend(tensors, func(handles []abi.Handle) (err error) {
		result, err = use(handles)
		return err
	})
	return result, err
}

// forward returns the tensor that run makes in its turn.
func forward(run func() (abi.Handle, error)) *wick.Tensor { return core.Wrap(abi.Queued(run)) }

// rowsOf copies a matrix into a slice for each row.
func rowsOf(matrix *wick.Tensor, width int) ([][]float32, error) {
	numbers, err := wick.Values[float32](matrix)
	if err != nil {
		return nil, err
	}
	return slices.AppendSeq([][]float32{}, slices.Chunk(numbers, width)), nil
}

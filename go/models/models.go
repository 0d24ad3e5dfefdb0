// Package models has pretrained networks, and the tasks on them: embedding, reranking, classifying,
// tagging, answering, generating and transcribing. A model is named by its folder, or by a hub name
// that is looked up in the Hugging Face cache, which hub.Download fills. With [WithFS], the folder
// is in a file system of your own, such as an embedded one. The tasks that embed, rerank, classify,
// tag and answer also take an ONNX file as a model's name, such as
// "OWNER/NAME/onnx/model_quantized.onnx", and use the tokenizer of its folder.
//
// Any number of goroutines may run a model, while none trains or changes it. Offsets count the
// bytes of the caller's text.
package models

import (
	"io/fs"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
	"example.com/wick/internal/modelfs"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// WithQuantize quantizes a model's weights as they are loaded, to [wick.Int8] or to a
// [wick.BlockFormat].
func WithQuantize(kind wick.Quantization) option.ModelsWithQuantize {
	if format, ok := kind.(wick.BlockFormat); ok {
		return option.New[option.ModelsWithQuantize]("quantize", format.String())
	}
	return option.New[option.ModelsWithQuantize]("quantize", kind)
}

// WithEncoderOnly drops a checkpoint's head, which saving would otherwise include.
func WithEncoderOnly(only bool) option.ModelsWithEncoderOnly {
	return option.New[option.ModelsWithEncoderOnly]("encoder_only", only)
}

// WithFS reads the model from a file system, such as an [embed.FS] or a zip archive, and never from
// the disk or the Hugging Face cache. The model's name is then its folder there, or "." for the
// root. Only the files that are needed are read, and the model does not keep the file system.
func WithFS(files fs.FS) option.ModelsWithFS {
	return option.New[option.ModelsWithFS](modelfs.Option, files)
}

func loadPretrained(
	load func(string, abi.Arguments) (*abi.Object, error),
	name string,
	options []option.Setting,
) (*abi.Object, error) {
	return modelfs.Load(name, options, func(options []option.Setting) (*abi.Object, error) {
		return core.MakeNamed(load, name, options)
	})
}

// Find returns a model's folder. If the model is missing, the error shows how to download it.
func Find(name string) (string, error) { return abi.FindModel(name) }

// runOn calls use in its turn, with the tensor's handle and the options, packed for C.
func runOn(
	input *wick.Tensor,
	options []option.Setting,
	use func(abi.Handle, abi.Arguments) error,
) error {
	return core.Lend([]*wick.Tensor{input}, func(handles []abi.Handle) error {
		return core.Pack(options, nil, func(arguments abi.Arguments) error {
			return abi.InTurn(func() error { return use(handles[0], arguments) })
		})
	})
}

package models

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/modelfs"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// WithBaseModelNameOrPath names the model that an adapter is for, which PEFT's AutoPeftModel
// classes load.
func WithBaseModelNameOrPath(name string) option.ModelsWithBaseModelNameOrPath {
	return option.New[option.ModelsWithBaseModelNameOrPath]("base_model_name_or_path", name)
}

// WithTaskType sets PEFT's name for an adapter's task, such as "CAUSAL_LM" or "SEQ_CLS".
func WithTaskType(task string) option.ModelsWithTaskType {
	return option.New[option.ModelsWithTaskType]("task_type", task)
}

// LoadAdapter gives a model the LoRA adapters that PEFT or [SaveAdapter] has saved in a folder, or
// that a hub name stands for. The other parameters are frozen, as by [nn.AddLoRA], and a model that
// was wholly frozen stays so. If it fails, the model is unchanged.
//
// Options: [WithFS].
func LoadAdapter(model any, name string, options ...LoadAdapterOption) error {
	_, err := modelfs.Load(name, option.List(options), func(native []option.Setting) (any, error) {
		return nil, onAdapter(abi.LoadAdapter, model, name, native)
	})
	return err
}

// SaveAdapter writes a model's LoRA adapters and its modules to save, in PEFT's format. An adapter
// that is already in the folder is replaced atomically, and other files stay.
//
// Options: [WithBaseModelNameOrPath], [WithTaskType].
func SaveAdapter(model any, folder string, options ...SaveAdapterOption) error {
	return onAdapter(abi.SaveAdapter, model, folder, option.List(options))
}

func onAdapter(
	call func(*abi.Object, string, abi.Arguments) error,
	model any,
	folder string,
	options []option.Setting,
) error {
	return nn.Internal(bridge.Key{}).WithModule(model, func(module *abi.Object) error {
		return core.Pack(options, nil, func(arguments abi.Arguments) error {
			return call(module, folder, arguments)
		})
	})
}

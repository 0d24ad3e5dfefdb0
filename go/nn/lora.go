package nn

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// AddLoRA gives a model's [Linear] layers LoRA adapters, with PEFT's names and defaults, and
// freezes its other parameters but those of [WithModulesToSave]. The outputs stay the same until it
// trains. Call it before making an optimizer. If it fails, the model is unchanged.
func AddLoRA(model any, options ...LoRAOption) error {
	return withModule(model, func(module *abi.Object) error {
		return core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
			return abi.ModuleAddLoRA(module, arguments)
		})
	})
}

// MergeLoRA adds each adapter's update to its layer's weight, and removes the adapter. The layer
// gets a new weight, so one that was tied to the old weight is unaffected. A quantized layer is an
// error.
func MergeLoRA(model any) error { return withModule(model, abi.ModuleMergeLoRA) }

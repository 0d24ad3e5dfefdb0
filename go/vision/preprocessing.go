package vision

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelsabi"
)

// Preprocessing makes a network's input of a picture. The steps run in the order of the fields, and
// one whose field is empty is left out.
type Preprocessing struct {
	Mode Mode
	// ResizeSize is as for [Resize].
	ResizeSize []int
	// Interpolation is nearest unless it is set.
	Interpolation wick.Interpolation
	// CropSize is as for [CenterCrop].
	CropSize []int
	// CropRoundsDown makes the first margin the smaller where they cannot be equal, as transformers
	// does. torchvision makes it even.
	CropRoundsDown bool
	// Mean and Std are of values from 0 to 1.
	Mean, Std []float64
}

// PreprocessingFromPretrained reads the config files of a model, which is named by its folder or by
// its name in the Hugging Face cache.
func PreprocessingFromPretrained(name string) (Preprocessing, error) {
	p, err := modelsabi.PreprocessingFromPretrained(name)
	return Preprocessing{
		Mode(p.Mode), p.ResizeSize, wick.Interpolation(p.Interpolation), p.CropSize,
		p.CropRoundsDown, p.Mean, p.Std,
	}, err
}

// Apply returns float32 for a uint8 picture.
func (p Preprocessing) Apply(picture *wick.Tensor) *wick.Tensor {
	steps := modelsabi.Preprocessing{
		Mode: int(p.Mode), ResizeSize: p.ResizeSize, Interpolation: int(p.Interpolation),
		CropSize: p.CropSize, CropRoundsDown: p.CropRoundsDown, Mean: p.Mean, Std: p.Std,
	}
	var input abi.Handle
	err := lend(picture, func(handle abi.Handle) (err error) {
		input, err = steps.Apply(handle)
		return err
	})
	return core.Wrap(input, err)
}

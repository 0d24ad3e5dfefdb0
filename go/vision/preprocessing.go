package vision

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelsabi"
)

// Preprocessing turns an image into a network's input. The steps run in the order of the fields,
// and a step whose field is empty is skipped.
type Preprocessing struct {
	Mode Mode
	// ResizeSize is the size argument of [Resize].
	ResizeSize []int
	// Interpolation is nearest unless it is set.
	Interpolation wick.Interpolation
	// CropSize is the size argument of [CenterCrop].
	CropSize []int
	// CropRoundsDown rounds the crop's top and left offsets down, as transformers does. By default
	// they are rounded half to even, as in torchvision.
	CropRoundsDown bool
	// Mean and Std normalise pixel values that have been scaled to the range from 0 to 1.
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

// Apply preprocesses a uint8 image, and returns a float32 tensor.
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

package vision

import (
	"io/fs"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelfs"
	"example.com/wick/internal/option"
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

// WithFS reads the model's files from a file system, such as an [embed.FS], and never from the disk
// or the Hugging Face cache. The model's name is then its folder there, or "." for the root.
func WithFS(files fs.FS) option.VisionWithFS {
	return option.New[option.VisionWithFS](modelfs.Option, files)
}

// PreprocessingFromPretrained reads the config files of a model, which is named by its folder or by
// its name in the Hugging Face cache.
//
// Options: [WithFS].
func PreprocessingFromPretrained(
	name string,
	options ...PreprocessingFromPretrainedOption,
) (Preprocessing, error) {
	load := func(options []option.Setting) (steps abi.CPreprocessing, err error) {
		err = core.Pack(options, nil, func(arguments abi.Arguments) error {
			return abi.PreprocessingFromPretrainedWith(name, arguments, &steps)
		})
		return steps, err
	}
	steps, err := modelfs.Load(name, option.List(options), load)
	if err != nil {
		return Preprocessing{}, err
	}
	return Preprocessing{
		Mode:           Mode(steps.Mode),
		ResizeSize:     sizeOf(steps.ResizeSize),
		Interpolation:  wick.Interpolation(steps.Interpolation),
		CropSize:       sizeOf(steps.CropSize),
		CropRoundsDown: steps.CropRoundsDown != 0,
		Mean:           append([]float64(nil), steps.Mean[:steps.MeanCount]...),
		Std:            append([]float64(nil), steps.Std[:steps.StdCount]...),
	}, nil
}

// sizeOf reads one of C's sizes, which end at a 0.
func sizeOf(pair [2]int) []int {
	return append([]int(nil), slices.DeleteFunc(pair[:], func(n int) bool { return n == 0 })...)
}

// Apply preprocesses a uint8 image, and returns a float32 tensor.
func (p Preprocessing) Apply(picture *wick.Tensor) *wick.Tensor {
	for _, size := range [][]int{p.ResizeSize, p.CropSize} {
		// C would silently shorten these.
		if len(size) > 2 || slices.Contains(size, 0) {
			return wick.Failed(
				abi.Fail(wick.ErrValue, "a size is one or two positive numbers, not %v", size),
			)
		}
	}
	steps := abi.CPreprocessing{
		Mode:           int(p.Mode),
		Interpolation:  int(p.Interpolation),
		CropRoundsDown: abi.BoolOf(p.CropRoundsDown),
		MeanCount:      len(p.Mean),
		StdCount:       len(p.Std),
	}
	copy(steps.ResizeSize[:], p.ResizeSize)
	copy(steps.CropSize[:], p.CropSize)
	copy(steps.Mean[:], p.Mean)
	copy(steps.Std[:], p.Std)
	var input abi.Handle
	err := lend(picture, func(handle abi.Handle) (err error) {
		input, err = abi.PreprocessingApply(&steps, handle)
		return err
	})
	return core.Wrap(input, err)
}

package vision

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

func transform(name string, x *wick.Tensor, options []option.Setting, args ...any) *wick.Tensor {
	var result abi.Handle
	err := lend(x, func(handle abi.Handle) error {
		return core.Pack(options, args, func(arguments abi.Arguments) (err error) {
			result, err = abi.TransformImage(name, handle, arguments)
			return err
		})
	})
	return core.Wrap(result, err)
}

// Resize resizes an image, with antialiasing. A size of one number is the length of the shorter
// side. For uint8 images on the CPU, the result matches Pillow's.
//
// Options: [WithInterpolation], which is bilinear by default.
func Resize(x *wick.Tensor, size []int, options ...ResizeOption) *wick.Tensor {
	return transform("resize", x, option.List(options), size)
}

// Crop returns a rectangle of the image. Pixels outside the image are 0.
func Crop(x *wick.Tensor, top, left, height, width int) *wick.Tensor {
	return transform("crop", x, nil, top, left, height, width)
}

// CenterCrop crops the centre of an image. A size of one number gives a square.
func CenterCrop(x *wick.Tensor, size []int) *wick.Tensor {
	return transform("center_crop", x, nil, size)
}

// HFlip swaps left and right.
func HFlip(x *wick.Tensor) *wick.Tensor { return transform("hflip", x, nil) }

// VFlip swaps top and bottom.
func VFlip(x *wick.Tensor) *wick.Tensor { return transform("vflip", x, nil) }

// ConvertImageDType converts between uint8 and floating-point dtypes, and rescales so that 255
// corresponds to 1.
func ConvertImageDType(x *wick.Tensor, dtype wick.DType) *wick.Tensor {
	return transform("convert_image_dtype", x, nil, dtype)
}

// Normalize returns (x - mean) / std for a floating-point image. Each of mean and std has one
// number, or one for each channel.
func Normalize(x *wick.Tensor, mean, std []float64) *wick.Tensor {
	return transform("normalize", x, nil, mean, std)
}

// RGBToGrayscale converts an image to grayscale.
//
// Options: [WithNumOutputChannels].
func RGBToGrayscale(x *wick.Tensor, options ...RGBToGrayscaleOption) *wick.Tensor {
	return transform("rgb_to_grayscale", x, option.List(options))
}

// AdjustBrightness scales the brightness. A factor of 1 changes nothing, and 0 gives black.
func AdjustBrightness(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_brightness", x, nil, factor)
}

// AdjustContrast scales the contrast. A factor of 1 changes nothing, and 0 gives a uniform grey.
func AdjustContrast(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_contrast", x, nil, factor)
}

// AdjustSaturation scales the saturation. A factor of 1 changes nothing, and 0 gives grayscale.
func AdjustSaturation(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_saturation", x, nil, factor)
}

// AdjustHue shifts the hue by a fraction of the colour circle, from -0.5 to 0.5.
func AdjustHue(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_hue", x, nil, factor)
}

// Rotate rotates an image about its centre, counter-clockwise, by an angle in degrees.
//
// Options: [WithInterpolation], which is nearest by default, [WithFill].
func Rotate(x *wick.Tensor, angle float64, options ...RotateOption) *wick.Tensor {
	return transform("rotate", x, option.List(options), angle)
}

// Affine shears, scales and rotates an image about its centre, and then translates it.
//
// Options: [WithAngle], [WithTranslate], [wick.WithScale], [WithShear], [WithInterpolation],
// [WithFill].
func Affine(x *wick.Tensor, options ...AffineOption) *wick.Tensor {
	return transform("affine", x, option.List(options))
}

// RandomResizedCrop crops a random rectangle and resizes it. A size of one number gives a square.
//
// Options: [WithScale], [WithRatio], [WithInterpolation], [wick.WithGenerator].
func RandomResizedCrop(
	x *wick.Tensor,
	size []int,
	options ...RandomResizedCropOption,
) *wick.Tensor {
	return transform("random_resized_crop", x, option.List(options), size)
}

// RandomCrop crops an image at a random position. A size of one number gives a square.
//
// Options: [wick.WithPadding], [WithPadIfNeeded], [WithFill], [WithPaddingMode],
// [wick.WithGenerator].
func RandomCrop(x *wick.Tensor, size []int, options ...RandomCropOption) *wick.Tensor {
	return transform("random_crop", x, option.List(options), size)
}

// RandomHorizontalFlip applies [HFlip] with a given probability.
//
// Options: [wick.WithP], which is 0.5 by default, [wick.WithGenerator].
func RandomHorizontalFlip(x *wick.Tensor, options ...RandomHorizontalFlipOption) *wick.Tensor {
	return transform("random_horizontal_flip", x, option.List(options))
}

// RandomVerticalFlip applies [VFlip] with a given probability.
//
// Options: [wick.WithP], which is 0.5 by default, [wick.WithGenerator].
func RandomVerticalFlip(x *wick.Tensor, options ...RandomVerticalFlipOption) *wick.Tensor {
	return transform("random_vertical_flip", x, option.List(options))
}

// ColorJitter adjusts brightness, contrast, saturation and hue by random factors, in a random
// order.
//
// Options: [WithBrightness], [WithContrast], [WithSaturation], [WithHue], [wick.WithGenerator].
func ColorJitter(x *wick.Tensor, options ...ColorJitterOption) *wick.Tensor {
	return transform("color_jitter", x, option.List(options))
}

// RandomGrayscale converts an image to grayscale with a given probability. It keeps the number of
// channels.
//
// Options: [wick.WithP], which is 0.1 by default, [wick.WithGenerator].
func RandomGrayscale(x *wick.Tensor, options ...RandomGrayscaleOption) *wick.Tensor {
	return transform("random_grayscale", x, option.List(options))
}

// RandomRotation applies [Rotate] with a random angle. The angle's range is two values in degrees,
// or a single value d, which means from -d to d.
//
// Options: [WithInterpolation], [WithFill], [wick.WithGenerator].
func RandomRotation(
	x *wick.Tensor,
	degrees []float64,
	options ...RandomRotationOption,
) *wick.Tensor {
	return transform("random_rotation", x, option.List(options), degrees)
}

// RandomAffine applies [Affine] with random parameters. The angle's range is two values in degrees,
// or a single value d, which means from -d to d.
//
// Options: [WithTranslate], [WithScale], [WithShear], [WithInterpolation], [WithFill],
// [wick.WithGenerator].
func RandomAffine(x *wick.Tensor, degrees []float64, options ...RandomAffineOption) *wick.Tensor {
	return transform("random_affine", x, option.List(options), degrees)
}

// RandomErasing erases a random rectangle with a given probability. It does not modify x.
//
// Options: [wick.WithP], which is 0.5 by default, [WithScale], [WithRatio], [wick.WithValue],
// [wick.WithGenerator].
func RandomErasing(x *wick.Tensor, options ...RandomErasingOption) *wick.Tensor {
	return transform("random_erasing", x, option.List(options))
}

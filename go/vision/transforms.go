package vision

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelsabi"
	"example.com/wick/internal/option"
)

func transform(name string, x *wick.Tensor, options []option.Setting, args ...any) *wick.Tensor {
	var result abi.Handle
	err := lend(x, func(handle abi.Handle) error {
		return core.Pack(options, args, func(arguments abi.Arguments) (err error) {
			result, err = modelsabi.TransformImage(name, handle, arguments)
			return err
		})
	})
	return core.Wrap(result, err)
}

// Resize is antialiased. A size of one number is that of the shorter side. Bytes on the CPU come
// out as Pillow's.
//
// Options: [WithInterpolation], which is bilinear by default.
func Resize(x *wick.Tensor, size []int, options ...ResizeOption) *wick.Tensor {
	return transform("resize", x, option.List(options), size)
}

// Crop returns a rectangle. What lies outside the picture is 0.
func Crop(x *wick.Tensor, top, left, height, width int) *wick.Tensor {
	return transform("crop", x, nil, top, left, height, width)
}

// CenterCrop returns the middle. A size of one number gives a square.
func CenterCrop(x *wick.Tensor, size []int) *wick.Tensor {
	return transform("center_crop", x, nil, size)
}

// HFlip swaps left and right.
func HFlip(x *wick.Tensor) *wick.Tensor { return transform("hflip", x, nil) }

// VFlip swaps top and bottom.
func VFlip(x *wick.Tensor) *wick.Tensor { return transform("vflip", x, nil) }

// ConvertImageDType converts between uint8 and floating dtypes, so that 255 is 1.
func ConvertImageDType(x *wick.Tensor, dtype wick.DType) *wick.Tensor {
	return transform("convert_image_dtype", x, nil, dtype)
}

// Normalize returns (x - mean) / std, for floats. Each has one number, or one for each channel.
func Normalize(x *wick.Tensor, mean, std []float64) *wick.Tensor {
	return transform("normalize", x, nil, mean, std)
}

// RGBToGrayscale returns the brightness of each pixel.
//
// Options: [WithNumOutputChannels].
func RGBToGrayscale(x *wick.Tensor, options ...RGBToGrayscaleOption) *wick.Tensor {
	return transform("rgb_to_grayscale", x, option.List(options))
}

// AdjustBrightness changes nothing with a factor of 1, and gives black with 0.
func AdjustBrightness(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_brightness", x, nil, factor)
}

// AdjustContrast changes nothing with a factor of 1, and gives an even grey with 0.
func AdjustContrast(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_contrast", x, nil, factor)
}

// AdjustSaturation changes nothing with a factor of 1, and takes all colour out with 0.
func AdjustSaturation(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_saturation", x, nil, factor)
}

// AdjustHue turns the hues by a share of the circle, from -0.5 to 0.5.
func AdjustHue(x *wick.Tensor, factor float64) *wick.Tensor {
	return transform("adjust_hue", x, nil, factor)
}

// Rotate turns a picture about its centre, counter-clockwise, by an angle in degrees.
//
// Options: [WithInterpolation], which is nearest by default, [WithFill].
func Rotate(x *wick.Tensor, angle float64, options ...RotateOption) *wick.Tensor {
	return transform("rotate", x, option.List(options), angle)
}

// Affine shears, scales and turns a picture about its centre, and then moves it.
//
// Options: [WithAngle], [WithTranslate], [wick.WithScale], [WithShear], [WithInterpolation],
// [WithFill].
func Affine(x *wick.Tensor, options ...AffineOption) *wick.Tensor {
	return transform("affine", x, option.List(options))
}

// RandomResizedCrop resizes a random rectangle. A size of one number gives a square.
//
// Options: [WithScale], [WithRatio], [WithInterpolation], [wick.WithGenerator].
func RandomResizedCrop(
	x *wick.Tensor,
	size []int,
	options ...RandomResizedCropOption,
) *wick.Tensor {
	return transform("random_resized_crop", x, option.List(options), size)
}

// RandomCrop returns a rectangle from a random place. A size of one number gives a square.
//
// Options: [wick.WithPadding], [WithPadIfNeeded], [WithFill], [WithPaddingMode],
// [wick.WithGenerator].
func RandomCrop(x *wick.Tensor, size []int, options ...RandomCropOption) *wick.Tensor {
	return transform("random_crop", x, option.List(options), size)
}

// RandomHorizontalFlip is [HFlip] by chance.
//
// Options: [wick.WithP], which is 0.5 by default, [wick.WithGenerator].
func RandomHorizontalFlip(x *wick.Tensor, options ...RandomHorizontalFlipOption) *wick.Tensor {
	return transform("random_horizontal_flip", x, option.List(options))
}

// RandomVerticalFlip is [VFlip] by chance.
//
// Options: [wick.WithP], which is 0.5 by default, [wick.WithGenerator].
func RandomVerticalFlip(x *wick.Tensor, options ...RandomVerticalFlipOption) *wick.Tensor {
	return transform("random_vertical_flip", x, option.List(options))
}

// ColorJitter makes the four adjustments of colour by random factors, in a random order.
//
// Options: [WithBrightness], [WithContrast], [WithSaturation], [WithHue], [wick.WithGenerator].
func ColorJitter(x *wick.Tensor, options ...ColorJitterOption) *wick.Tensor {
	return transform("color_jitter", x, option.List(options))
}

// RandomGrayscale takes the colour out by chance. The number of channels stays.
//
// Options: [wick.WithP], which is 0.1 by default, [wick.WithGenerator].
func RandomGrayscale(x *wick.Tensor, options ...RandomGrayscaleOption) *wick.Tensor {
	return transform("random_grayscale", x, option.List(options))
}

// RandomRotation is [Rotate] by an angle between two numbers, or by up to one either way.
//
// Options: [WithInterpolation], [WithFill], [wick.WithGenerator].
func RandomRotation(
	x *wick.Tensor,
	degrees []float64,
	options ...RandomRotationOption,
) *wick.Tensor {
	return transform("random_rotation", x, option.List(options), degrees)
}

// RandomAffine is [Affine] by an angle between two numbers, or by up to one either way.
//
// Options: [WithTranslate], [WithScale], [WithShear], [WithInterpolation], [WithFill],
// [wick.WithGenerator].
func RandomAffine(x *wick.Tensor, degrees []float64, options ...RandomAffineOption) *wick.Tensor {
	return transform("random_affine", x, option.List(options), degrees)
}

// RandomErasing paints over a random rectangle by chance, in a copy.
//
// Options: [wick.WithP], which is 0.5 by default, [WithScale], [WithRatio], [wick.WithValue],
// [wick.WithGenerator].
func RandomErasing(x *wick.Tensor, options ...RandomErasingOption) *wick.Tensor {
	return transform("random_erasing", x, option.List(options))
}

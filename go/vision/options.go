package vision

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/option"
)

// WithMode sets the channels that an image is read with. The default is [RGB].
func WithMode(mode Mode) option.VisionWithMode {
	return option.New[option.VisionWithMode]("mode", mode)
}

// WithApplyEXIFOrientation rotates an image upright, as viewers show it. It is on by default.
func WithApplyEXIFOrientation(apply bool) option.VisionWithApplyEXIFOrientation {
	return option.New[option.VisionWithApplyEXIFOrientation]("apply_exif_orientation", apply)
}

// WithAllowEmpty lets a class have no images.
func WithAllowEmpty(allow bool) option.VisionWithAllowEmpty {
	return option.New[option.VisionWithAllowEmpty]("allow_empty", allow)
}

// WithInterpolation sets the interpolation mode: nearest or bilinear, and for resizing also bicubic
// or Lanczos.
func WithInterpolation(mode wick.Interpolation) option.VisionWithInterpolation {
	return option.New[option.VisionWithInterpolation]("interpolation", mode)
}

// WithNumOutputChannels sets the channels of a grayscale result: 1, which is the default, or 3.
func WithNumOutputChannels(count int) option.VisionWithNumOutputChannels {
	return option.New[option.VisionWithNumOutputChannels]("num_output_channels", count)
}

// WithFill sets the value of pixels outside the source image: one number, or one for each channel.
// [RandomCrop] accepts only one number. The default is 0.
func WithFill(values ...float64) option.VisionWithFill {
	if len(values) == 1 {
		return option.New[option.VisionWithFill]("fill", values[0])
	}
	return option.New[option.VisionWithFill]("fill", slices.Clone(values))
}

// WithAngle rotates an image clockwise, in degrees.
func WithAngle(degrees float64) option.VisionWithAngle {
	return option.New[option.VisionWithAngle]("angle", degrees)
}

// WithTranslate moves an image right and down, in pixels. For [RandomAffine], the numbers are the
// maximum shifts in either direction, as fractions of the width and the height.
func WithTranslate(x, y float64) option.VisionWithTranslate {
	return option.New[option.VisionWithTranslate]("translate", []float64{x, y})
}

// WithShear shears along x and y, in degrees. For [RandomAffine], one number is the maximum in
// either direction along x, two are a range along x, and four are ranges along x and y.
func WithShear(degrees ...float64) option.VisionWithShear {
	return option.New[option.VisionWithShear]("shear", slices.Clone(degrees))
}

// WithScale sets the range of a random rectangle's fraction of the image area, or the range of the
// scale factor of [RandomAffine].
func WithScale(
	least, most float64,
) option.VisionWithScale {
	return option.New[option.VisionWithScale]("scale", []float64{least, most})
}

// WithRatio sets the range of the aspect ratio: width over height for a crop, and height over width
// for an erased rectangle.
func WithRatio(
	least, most float64,
) option.VisionWithRatio {
	return option.New[option.VisionWithRatio]("ratio", []float64{least, most})
}

// WithPadIfNeeded pads an image that is too small for its crop, which is otherwise an error.
func WithPadIfNeeded(pad bool) option.VisionWithPadIfNeeded {
	return option.New[option.VisionWithPadIfNeeded]("pad_if_needed", pad)
}

// WithPaddingMode sets how an image is padded. The default pads with the value of [WithFill].
func WithPaddingMode(mode wick.PadMode) option.VisionWithPaddingMode {
	return option.New[option.VisionWithPaddingMode]("padding_mode", mode)
}

// WithBrightness sets how far the factor of [AdjustBrightness] may lie from 1.
func WithBrightness(most float64) option.VisionWithBrightness {
	return option.New[option.VisionWithBrightness]("brightness", most)
}

// WithContrast sets how far the factor of [AdjustContrast] may lie from 1.
func WithContrast(most float64) option.VisionWithContrast {
	return option.New[option.VisionWithContrast]("contrast", most)
}

// WithSaturation sets how far the factor of [AdjustSaturation] may lie from 1.
func WithSaturation(most float64) option.VisionWithSaturation {
	return option.New[option.VisionWithSaturation]("saturation", most)
}

// WithHue sets how far the factor of [AdjustHue] may lie from 0.
func WithHue(
	most float64,
) option.VisionWithHue {
	return option.New[option.VisionWithHue]("hue", most)
}

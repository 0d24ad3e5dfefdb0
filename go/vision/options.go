package vision

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/option"
)

// WithMode sets the channels that a picture is read with. The default is [RGB].
func WithMode(mode Mode) option.VisionWithMode {
	return option.New[option.VisionWithMode]("mode", mode)
}

// WithApplyEXIFOrientation turns a picture upright, as viewers show it. It is on by default.
func WithApplyEXIFOrientation(apply bool) option.VisionWithApplyEXIFOrientation {
	return option.New[option.VisionWithApplyEXIFOrientation]("apply_exif_orientation", apply)
}

// WithAllowEmpty lets a class have no pictures.
func WithAllowEmpty(allow bool) option.VisionWithAllowEmpty {
	return option.New[option.VisionWithAllowEmpty]("allow_empty", allow)
}

// WithInterpolation sets how values between pixels are found: nearest or bilinear, and for resizing
// also bicubic or Lanczos.
func WithInterpolation(mode wick.Interpolation) option.VisionWithInterpolation {
	return option.New[option.VisionWithInterpolation]("interpolation", mode)
}

// WithNumOutputChannels sets the channels of a grey picture: 1, which is the default, or 3.
func WithNumOutputChannels(count int) option.VisionWithNumOutputChannels {
	return option.New[option.VisionWithNumOutputChannels]("num_output_channels", count)
}

// WithFill sets what lies where no pixel does: one number or, but for [RandomCrop], one for each
// channel. The default is 0.
func WithFill(values ...float64) option.VisionWithFill {
	if len(values) == 1 {
		return option.New[option.VisionWithFill]("fill", values[0])
	}
	return option.New[option.VisionWithFill]("fill", slices.Clone(values))
}

// WithAngle turns a picture clockwise, in degrees.
func WithAngle(degrees float64) option.VisionWithAngle {
	return option.New[option.VisionWithAngle]("angle", degrees)
}

// WithTranslate moves a picture right and down, in pixels. For [RandomAffine], the numbers are the
// most either way, as shares of the width and of the height.
func WithTranslate(x, y float64) option.VisionWithTranslate {
	return option.New[option.VisionWithTranslate]("translate", []float64{x, y})
}

// WithShear shears along x and along y, in degrees. For [RandomAffine], it is the most either way
// along x, the least and the most along x, or those and the same along y.
func WithShear(degrees ...float64) option.VisionWithShear {
	return option.New[option.VisionWithShear]("shear", slices.Clone(degrees))
}

// WithScale bounds a rectangle's share of the area, or the factor of [RandomAffine].
func WithScale(
	least, most float64,
) option.VisionWithScale {
	return option.New[option.VisionWithScale]("scale", []float64{least, most})
}

// WithRatio bounds a crop's width over its height, or an erased rectangle's height over its width.
func WithRatio(
	least, most float64,
) option.VisionWithRatio {
	return option.New[option.VisionWithRatio]("ratio", []float64{least, most})
}

// WithPadIfNeeded pads a picture that is too small for its crop, which is otherwise an error.
func WithPadIfNeeded(pad bool) option.VisionWithPadIfNeeded {
	return option.New[option.VisionWithPadIfNeeded]("pad_if_needed", pad)
}

// WithPaddingMode sets what a picture is padded with. The default is the fill.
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

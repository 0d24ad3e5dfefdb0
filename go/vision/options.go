package vision

import (
	"slices"

	"example.com/wick"
)

// WithMode sets the channels that a picture is read with. The default is [RGB].
func WithMode(mode Mode) wick.Option { return wick.With("mode", mode) }

// WithApplyEXIFOrientation turns a picture upright, as viewers show it. It is on by default.
func WithApplyEXIFOrientation(apply bool) wick.Option {
	return wick.With("apply_exif_orientation", apply)
}

// WithAllowEmpty lets a class have no pictures.
func WithAllowEmpty(allow bool) wick.Option { return wick.With("allow_empty", allow) }

// WithInterpolation sets how values between pixels are found: nearest or bilinear, and for resizing
// also bicubic or Lanczos.
func WithInterpolation(mode wick.Interpolation) wick.Option {
	return wick.With("interpolation", mode)
}

// WithNumOutputChannels sets the channels of a grey picture: 1, which is the default, or 3.
func WithNumOutputChannels(count int) wick.Option { return wick.With("num_output_channels", count) }

// WithFill sets what lies where no pixel does: one number or, but for [RandomCrop], one for each
// channel. The default is 0.
func WithFill(values ...float64) wick.Option {
	if len(values) == 1 {
		return wick.With("fill", values[0])
	}
	return wick.With("fill", slices.Clone(values))
}

// WithAngle turns a picture clockwise, in degrees.
func WithAngle(degrees float64) wick.Option { return wick.With("angle", degrees) }

// WithTranslate moves a picture right and down, in pixels. For [RandomAffine], the numbers are the
// most either way, as shares of the width and of the height.
func WithTranslate(x, y float64) wick.Option { return wick.With("translate", []float64{x, y}) }

// WithShear shears along x and along y, in degrees. For [RandomAffine], it is the most either way
// along x, the least and the most along x, or those and the same along y.
func WithShear(degrees ...float64) wick.Option { return wick.With("shear", slices.Clone(degrees)) }

// WithScale bounds a rectangle's share of the area, or the factor of [RandomAffine].
func WithScale(
	least, most float64,
) wick.Option {
	return wick.With("scale", []float64{least, most})
}

// WithRatio bounds a crop's width over its height, or an erased rectangle's height over its width.
func WithRatio(
	least, most float64,
) wick.Option {
	return wick.With("ratio", []float64{least, most})
}

// WithPadIfNeeded pads a picture that is too small for its crop, which is otherwise an error.
func WithPadIfNeeded(pad bool) wick.Option { return wick.With("pad_if_needed", pad) }

// WithPaddingMode sets what a picture is padded with. The default is the fill.
func WithPaddingMode(mode wick.PadMode) wick.Option { return wick.With("padding_mode", mode) }

// WithBrightness sets how far the factor of [AdjustBrightness] may lie from 1.
func WithBrightness(most float64) wick.Option { return wick.With("brightness", most) }

// WithContrast sets how far the factor of [AdjustContrast] may lie from 1.
func WithContrast(most float64) wick.Option { return wick.With("contrast", most) }

// WithSaturation sets how far the factor of [AdjustSaturation] may lie from 1.
func WithSaturation(most float64) wick.Option { return wick.With("saturation", most) }

// WithHue sets how far the factor of [AdjustHue] may lie from 0.
func WithHue(most float64) wick.Option { return wick.With("hue", most) }

package nn

import "example.com/wick"

// Identity changes nothing.
type Identity struct{ builtin }

// NewIdentity returns a new [Identity].
func NewIdentity() *Identity {
	return &Identity{newBuiltin("Identity", nil)}
}

// Flatten merges all dimensions but the first.
type Flatten struct{ builtin }

// NewFlatten returns a new [Flatten].
//
// Options: [wick.WithStartDim], [wick.WithEndDim].
func NewFlatten(options ...wick.Option) *Flatten {
	return &Flatten{newBuiltin("Flatten", options)}
}

// Unflatten splits one dimension into several.
type Unflatten struct{ builtin }

// NewUnflatten returns a new [Unflatten].
func NewUnflatten(dim int, sizes ...int) *Unflatten {
	return &Unflatten{newBuiltin("Unflatten", nil, dim, sizes)}
}

// PixelShuffle applies [wick.Tensor.PixelShuffle].
type PixelShuffle struct{ builtin }

// NewPixelShuffle returns a new [PixelShuffle].
func NewPixelShuffle(upscaleFactor int) *PixelShuffle {
	return &PixelShuffle{newBuiltin("PixelShuffle", nil, upscaleFactor)}
}

// PixelUnshuffle applies [wick.Tensor.PixelUnshuffle].
type PixelUnshuffle struct{ builtin }

// NewPixelUnshuffle returns a new [PixelUnshuffle].
func NewPixelUnshuffle(downscaleFactor int) *PixelUnshuffle {
	return &PixelUnshuffle{newBuiltin("PixelUnshuffle", nil, downscaleFactor)}
}

// Unfold applies [wick.Tensor.Im2Col].
type Unfold struct{ builtin }

// NewUnfold returns a new [Unfold]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithDilation], [wick.WithPadding], [wick.WithStride].
func NewUnfold(kernelSize any, options ...wick.Option) *Unfold {
	return &Unfold{newBuiltin("Unfold", options, kernelSize)}
}

// Upsample applies [wick.Tensor.Interpolate].
type Upsample struct{ builtin }

// NewUpsample returns a new [Upsample].
//
// Options: [wick.WithSize], [wick.WithScaleFactor], [wick.WithMode], [wick.WithAlignCorners],
// [wick.WithRecomputeScaleFactor], [wick.WithAntialias].
func NewUpsample(options ...wick.Option) *Upsample {
	return &Upsample{newBuiltin("Upsample", options)}
}

// ZeroPad1d pads the last dimension with zeros.
type ZeroPad1d struct{ builtin }

// NewZeroPad1d returns a new [ZeroPad1d]. The padding is an int, or a []int with a pair for each
// axis, from the last backward.
func NewZeroPad1d(padding any) *ZeroPad1d {
	return &ZeroPad1d{newBuiltin("ZeroPad1d", nil, padding)}
}

// ZeroPad2d pads the last two dimensions with zeros.
type ZeroPad2d struct{ builtin }

// NewZeroPad2d returns a new [ZeroPad2d]. The padding is an int, or a []int with a pair for each
// axis, from the last backward.
func NewZeroPad2d(padding any) *ZeroPad2d {
	return &ZeroPad2d{newBuiltin("ZeroPad2d", nil, padding)}
}

// ZeroPad3d pads the last three dimensions with zeros.
type ZeroPad3d struct{ builtin }

// NewZeroPad3d returns a new [ZeroPad3d]. The padding is an int, or a []int with a pair for each
// axis, from the last backward.
func NewZeroPad3d(padding any) *ZeroPad3d {
	return &ZeroPad3d{newBuiltin("ZeroPad3d", nil, padding)}
}

// ConstantPad1d pads the last dimension with a value.
type ConstantPad1d struct{ builtin }

// NewConstantPad1d returns a new [ConstantPad1d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewConstantPad1d(padding any, value float64) *ConstantPad1d {
	return &ConstantPad1d{newBuiltin("ConstantPad1d", nil, padding, value)}
}

// ConstantPad2d pads the last two dimensions with a value.
type ConstantPad2d struct{ builtin }

// NewConstantPad2d returns a new [ConstantPad2d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewConstantPad2d(padding any, value float64) *ConstantPad2d {
	return &ConstantPad2d{newBuiltin("ConstantPad2d", nil, padding, value)}
}

// ConstantPad3d pads the last three dimensions with a value.
type ConstantPad3d struct{ builtin }

// NewConstantPad3d returns a new [ConstantPad3d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewConstantPad3d(padding any, value float64) *ConstantPad3d {
	return &ConstantPad3d{newBuiltin("ConstantPad3d", nil, padding, value)}
}

// ReflectionPad1d pads the last dimension with a mirror image.
type ReflectionPad1d struct{ builtin }

// NewReflectionPad1d returns a new [ReflectionPad1d]. The padding is an int, or a []int with a pair
// for each axis, from the last backward.
func NewReflectionPad1d(padding any) *ReflectionPad1d {
	return &ReflectionPad1d{newBuiltin("ReflectionPad1d", nil, padding)}
}

// ReflectionPad2d pads the last two dimensions with a mirror image.
type ReflectionPad2d struct{ builtin }

// NewReflectionPad2d returns a new [ReflectionPad2d]. The padding is an int, or a []int with a pair
// for each axis, from the last backward.
func NewReflectionPad2d(padding any) *ReflectionPad2d {
	return &ReflectionPad2d{newBuiltin("ReflectionPad2d", nil, padding)}
}

// ReflectionPad3d pads the last three dimensions with a mirror image.
type ReflectionPad3d struct{ builtin }

// NewReflectionPad3d returns a new [ReflectionPad3d]. The padding is an int, or a []int with a pair
// for each axis, from the last backward.
func NewReflectionPad3d(padding any) *ReflectionPad3d {
	return &ReflectionPad3d{newBuiltin("ReflectionPad3d", nil, padding)}
}

// ReplicationPad1d pads the last dimension with copies of the edge.
type ReplicationPad1d struct{ builtin }

// NewReplicationPad1d returns a new [ReplicationPad1d]. The padding is an int, or a []int with a
// pair for each axis, from the last backward.
func NewReplicationPad1d(padding any) *ReplicationPad1d {
	return &ReplicationPad1d{newBuiltin("ReplicationPad1d", nil, padding)}
}

// ReplicationPad2d pads the last two dimensions with copies of the edge.
type ReplicationPad2d struct{ builtin }

// NewReplicationPad2d returns a new [ReplicationPad2d]. The padding is an int, or a []int with a
// pair for each axis, from the last backward.
func NewReplicationPad2d(padding any) *ReplicationPad2d {
	return &ReplicationPad2d{newBuiltin("ReplicationPad2d", nil, padding)}
}

// ReplicationPad3d pads the last three dimensions with copies of the edge.
type ReplicationPad3d struct{ builtin }

// NewReplicationPad3d returns a new [ReplicationPad3d]. The padding is an int, or a []int with a
// pair for each axis, from the last backward.
func NewReplicationPad3d(padding any) *ReplicationPad3d {
	return &ReplicationPad3d{newBuiltin("ReplicationPad3d", nil, padding)}
}

// CircularPad1d pads the last dimension with the other end.
type CircularPad1d struct{ builtin }

// NewCircularPad1d returns a new [CircularPad1d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewCircularPad1d(padding any) *CircularPad1d {
	return &CircularPad1d{newBuiltin("CircularPad1d", nil, padding)}
}

// CircularPad2d pads the last two dimensions with the other end.
type CircularPad2d struct{ builtin }

// NewCircularPad2d returns a new [CircularPad2d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewCircularPad2d(padding any) *CircularPad2d {
	return &CircularPad2d{newBuiltin("CircularPad2d", nil, padding)}
}

// CircularPad3d pads the last three dimensions with the other end.
type CircularPad3d struct{ builtin }

// NewCircularPad3d returns a new [CircularPad3d]. The padding is an int, or a []int with a pair for
// each axis, from the last backward.
func NewCircularPad3d(padding any) *CircularPad3d {
	return &CircularPad3d{newBuiltin("CircularPad3d", nil, padding)}
}

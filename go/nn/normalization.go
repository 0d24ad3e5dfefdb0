package nn

import "example.com/wick"

// BatchNorm1d normalises each channel of [N, C] or [N, C, L].
type BatchNorm1d struct{ weighted }

// NewBatchNorm1d returns a new [BatchNorm1d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithCumulative], [WithAffine], [WithBias],
// [WithTrackRunningStats], [wick.WithDevice], [wick.WithDType].
func NewBatchNorm1d(numFeatures int, options ...wick.Option) *BatchNorm1d {
	return &BatchNorm1d{weighted{newBuiltin("BatchNorm1d", options, numFeatures)}}
}

// BatchNorm2d normalises each channel of [N, C, H, W].
type BatchNorm2d struct{ weighted }

// NewBatchNorm2d returns a new [BatchNorm2d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithCumulative], [WithAffine], [WithBias],
// [WithTrackRunningStats], [wick.WithDevice], [wick.WithDType].
func NewBatchNorm2d(numFeatures int, options ...wick.Option) *BatchNorm2d {
	return &BatchNorm2d{weighted{newBuiltin("BatchNorm2d", options, numFeatures)}}
}

// BatchNorm3d normalises each channel of [N, C, D, H, W].
type BatchNorm3d struct{ weighted }

// NewBatchNorm3d returns a new [BatchNorm3d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithCumulative], [WithAffine], [WithBias],
// [WithTrackRunningStats], [wick.WithDevice], [wick.WithDType].
func NewBatchNorm3d(numFeatures int, options ...wick.Option) *BatchNorm3d {
	return &BatchNorm3d{weighted{newBuiltin("BatchNorm3d", options, numFeatures)}}
}

// InstanceNorm1d normalises each channel in each sample of [N, C, L].
type InstanceNorm1d struct{ weighted }

// NewInstanceNorm1d returns a new [InstanceNorm1d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithAffine], [WithBias], [WithTrackRunningStats],
// [wick.WithDevice], [wick.WithDType].
func NewInstanceNorm1d(numFeatures int, options ...wick.Option) *InstanceNorm1d {
	return &InstanceNorm1d{weighted{newBuiltin("InstanceNorm1d", options, numFeatures)}}
}

// InstanceNorm2d normalises each channel in each sample of [N, C, H, W].
type InstanceNorm2d struct{ weighted }

// NewInstanceNorm2d returns a new [InstanceNorm2d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithAffine], [WithBias], [WithTrackRunningStats],
// [wick.WithDevice], [wick.WithDType].
func NewInstanceNorm2d(numFeatures int, options ...wick.Option) *InstanceNorm2d {
	return &InstanceNorm2d{weighted{newBuiltin("InstanceNorm2d", options, numFeatures)}}
}

// InstanceNorm3d normalises each channel in each sample of [N, C, D, H, W].
type InstanceNorm3d struct{ weighted }

// NewInstanceNorm3d returns a new [InstanceNorm3d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithAffine], [WithBias], [WithTrackRunningStats],
// [wick.WithDevice], [wick.WithDType].
func NewInstanceNorm3d(numFeatures int, options ...wick.Option) *InstanceNorm3d {
	return &InstanceNorm3d{weighted{newBuiltin("InstanceNorm3d", options, numFeatures)}}
}

// GroupNorm normalises each group of channels in each sample of [N, C, ...].
type GroupNorm struct{ weighted }

// NewGroupNorm returns a new [GroupNorm].
//
// Options: [wick.WithEps], [WithAffine], [WithBias], [wick.WithDevice], [wick.WithDType].
func NewGroupNorm(numGroups, numChannels int, options ...wick.Option) *GroupNorm {
	return &GroupNorm{weighted{newBuiltin("GroupNorm", options, numGroups, numChannels)}}
}

// LayerNorm normalises over the last dimensions.
type LayerNorm struct{ weighted }

// NewLayerNorm returns a new [LayerNorm]. The shape is an int or a []int.
//
// Options: [wick.WithEps], [WithElementwiseAffine], [WithBias], [wick.WithDevice],
// [wick.WithDType].
func NewLayerNorm(normalizedShape any, options ...wick.Option) *LayerNorm {
	return &LayerNorm{weighted{newBuiltin("LayerNorm", options, normalizedShape)}}
}

// RMSNorm divides by the root of the mean square over the last dimensions.
type RMSNorm struct{ weighted }

// NewRMSNorm returns a new [RMSNorm]. The shape is an int or a []int.
//
// Options: [wick.WithEps], [WithElementwiseAffine], [wick.WithDevice], [wick.WithDType].
func NewRMSNorm(normalizedShape any, options ...wick.Option) *RMSNorm {
	return &RMSNorm{weighted{newBuiltin("RMSNorm", options, normalizedShape)}}
}

package nn

import "example.com/wick"

// binary is a native module from two tensors to one.
type binary struct{ builtin }

// Forward applies the module. For a loss, a is the input and b the target.
func (m binary) Forward(a, b *wick.Tensor) *wick.Tensor { return m.call(1, nil, a, b)[0] }

// ternary is a native module from three tensors to one.
type ternary struct{ builtin }

// Forward applies the module to the three tensors of its op.
func (m ternary) Forward(a, b, c *wick.Tensor) *wick.Tensor { return m.call(1, nil, a, b, c)[0] }

// BCELoss applies [wick.Tensor.BinaryCrossEntropy].
type BCELoss struct{ binary }

// NewBCELoss returns a new [BCELoss].
//
// Options: [wick.WithWeight], [wick.WithReduction].
func NewBCELoss(options ...wick.Option) *BCELoss {
	return &BCELoss{binary{newBuiltin("BCELoss", options)}}
}

// BCEWithLogitsLoss applies [wick.Tensor.BinaryCrossEntropyWithLogits].
type BCEWithLogitsLoss struct{ binary }

// NewBCEWithLogitsLoss returns a new [BCEWithLogitsLoss].
//
// Options: [wick.WithWeight], [wick.WithReduction], [wick.WithPosWeight].
func NewBCEWithLogitsLoss(options ...wick.Option) *BCEWithLogitsLoss {
	return &BCEWithLogitsLoss{binary{newBuiltin("BCEWithLogitsLoss", options)}}
}

// CrossEntropyLoss applies [wick.Tensor.CrossEntropy].
type CrossEntropyLoss struct{ binary }

// NewCrossEntropyLoss returns a new [CrossEntropyLoss].
//
// Options: [wick.WithWeight], [wick.WithIgnoreIndex], [wick.WithReduction],
// [wick.WithLabelSmoothing].
func NewCrossEntropyLoss(options ...wick.Option) *CrossEntropyLoss {
	return &CrossEntropyLoss{binary{newBuiltin("CrossEntropyLoss", options)}}
}

// HuberLoss applies [wick.Tensor.HuberLoss].
type HuberLoss struct{ binary }

// NewHuberLoss returns a new [HuberLoss].
//
// Options: [wick.WithReduction], [wick.WithDelta].
func NewHuberLoss(options ...wick.Option) *HuberLoss {
	return &HuberLoss{binary{newBuiltin("HuberLoss", options)}}
}

// KLDivLoss applies [wick.Tensor.KLDiv].
type KLDivLoss struct{ binary }

// NewKLDivLoss returns a new [KLDivLoss].
//
// Options: [wick.WithReduction], [wick.WithLogTarget].
func NewKLDivLoss(options ...wick.Option) *KLDivLoss {
	return &KLDivLoss{binary{newBuiltin("KLDivLoss", options)}}
}

// L1Loss applies [wick.Tensor.L1Loss].
type L1Loss struct{ binary }

// NewL1Loss returns a new [L1Loss].
//
// Options: [wick.WithReduction].
func NewL1Loss(options ...wick.Option) *L1Loss {
	return &L1Loss{binary{newBuiltin("L1Loss", options)}}
}

// MSELoss applies [wick.Tensor.MSELoss].
type MSELoss struct{ binary }

// NewMSELoss returns a new [MSELoss].
//
// Options: [wick.WithReduction].
func NewMSELoss(options ...wick.Option) *MSELoss {
	return &MSELoss{binary{newBuiltin("MSELoss", options)}}
}

// NLLLoss applies [wick.Tensor.NLLLoss].
type NLLLoss struct{ binary }

// NewNLLLoss returns a new [NLLLoss].
//
// Options: [wick.WithWeight], [wick.WithIgnoreIndex], [wick.WithReduction].
func NewNLLLoss(options ...wick.Option) *NLLLoss {
	return &NLLLoss{binary{newBuiltin("NLLLoss", options)}}
}

// PoissonNLLLoss applies [wick.Tensor.PoissonNLLLoss].
type PoissonNLLLoss struct{ binary }

// NewPoissonNLLLoss returns a new [PoissonNLLLoss].
//
// Options: [wick.WithLogInput], [wick.WithFull], [wick.WithEps], [wick.WithReduction].
func NewPoissonNLLLoss(options ...wick.Option) *PoissonNLLLoss {
	return &PoissonNLLLoss{binary{newBuiltin("PoissonNLLLoss", options)}}
}

// SmoothL1Loss applies [wick.Tensor.SmoothL1Loss].
type SmoothL1Loss struct{ binary }

// NewSmoothL1Loss returns a new [SmoothL1Loss].
//
// Options: [wick.WithReduction], [wick.WithBeta].
func NewSmoothL1Loss(options ...wick.Option) *SmoothL1Loss {
	return &SmoothL1Loss{binary{newBuiltin("SmoothL1Loss", options)}}
}

// CosineSimilarity applies [wick.Tensor.CosineSimilarity].
type CosineSimilarity struct{ binary }

// NewCosineSimilarity returns a new [CosineSimilarity].
//
// Options: [wick.WithDim], [wick.WithEps].
func NewCosineSimilarity(options ...wick.Option) *CosineSimilarity {
	return &CosineSimilarity{binary{newBuiltin("CosineSimilarity", options)}}
}

// PairwiseDistance applies [wick.Tensor.PairwiseDistance].
type PairwiseDistance struct{ binary }

// NewPairwiseDistance returns a new [PairwiseDistance].
//
// Options: [wick.WithP], [wick.WithEps], [wick.WithKeepDim].
func NewPairwiseDistance(options ...wick.Option) *PairwiseDistance {
	return &PairwiseDistance{binary{newBuiltin("PairwiseDistance", options)}}
}

// CosineEmbeddingLoss applies [wick.Tensor.CosineEmbeddingLoss].
type CosineEmbeddingLoss struct{ ternary }

// NewCosineEmbeddingLoss returns a new [CosineEmbeddingLoss].
//
// Options: [wick.WithMargin], [wick.WithReduction].
func NewCosineEmbeddingLoss(options ...wick.Option) *CosineEmbeddingLoss {
	return &CosineEmbeddingLoss{ternary{newBuiltin("CosineEmbeddingLoss", options)}}
}

// GaussianNLLLoss applies [wick.Tensor.GaussianNLLLoss].
type GaussianNLLLoss struct{ ternary }

// NewGaussianNLLLoss returns a new [GaussianNLLLoss].
//
// Options: [wick.WithFull], [wick.WithEps], [wick.WithReduction].
func NewGaussianNLLLoss(options ...wick.Option) *GaussianNLLLoss {
	return &GaussianNLLLoss{ternary{newBuiltin("GaussianNLLLoss", options)}}
}

// MarginRankingLoss applies [wick.Tensor.MarginRankingLoss].
type MarginRankingLoss struct{ ternary }

// NewMarginRankingLoss returns a new [MarginRankingLoss].
//
// Options: [wick.WithMargin], [wick.WithReduction].
func NewMarginRankingLoss(options ...wick.Option) *MarginRankingLoss {
	return &MarginRankingLoss{ternary{newBuiltin("MarginRankingLoss", options)}}
}

// TripletMarginLoss applies [wick.Tensor.TripletMarginLoss].
type TripletMarginLoss struct{ ternary }

// NewTripletMarginLoss returns a new [TripletMarginLoss].
//
// Options: [wick.WithMargin], [wick.WithP], [wick.WithEps], [wick.WithSwap], [wick.WithReduction].
func NewTripletMarginLoss(options ...wick.Option) *TripletMarginLoss {
	return &TripletMarginLoss{ternary{newBuiltin("TripletMarginLoss", options)}}
}

// CTCLoss applies [wick.Tensor.CTCLoss].
type CTCLoss struct{ builtin }

// NewCTCLoss returns a new [CTCLoss].
//
// Options: [wick.WithBlank], [wick.WithReduction], [wick.WithZeroInfinity].
func NewCTCLoss(options ...wick.Option) *CTCLoss {
	return &CTCLoss{newBuiltin("CTCLoss", options)}
}

// Forward applies the loss.
func (l *CTCLoss) Forward(
	logProbs, targets, inputLengths, targetLengths *wick.Tensor,
) *wick.Tensor {
	return l.call(1, nil, logProbs, targets, inputLengths, targetLengths)[0]
}

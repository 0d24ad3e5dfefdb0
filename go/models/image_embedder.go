package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// ImageEmbedder turns images into vectors with DINOv2, ViT or CLIP. CLIP's are in the space of the
// vectors that an [Embedder] gives for texts. It is also a model, with its transformer's
// parameters. Any number of goroutines may embed at once.
type ImageEmbedder struct {
	nn.Native
	task      `wick:"-"`
	dimension int
}

// ImageEmbedderFromPretrained loads a model with its preprocessing, in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithFS].
func ImageEmbedderFromPretrained(
	name string,
	options ...ImageEmbedderFromPretrainedOption,
) (*ImageEmbedder, error) {
	object, err := loadPretrained(abi.ImageEmbedderFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	dimension, err := abi.ImageEmbedderDimension(object)
	return &ImageEmbedder{adopt(object), task{module{object}}, dimension}, err
}

// Embed returns a vector for each uint8 image [C, H, W], of any size. The vectors are not
// normalised. It applies no dropout, even in training mode, and stops once ctx is done.
func (e *ImageEmbedder) Embed(
	ctx context.Context,
	pictures []*wick.Tensor,
	options ...wick.InferOption,
) ([][]float32, error) {
	return infer(ctx, options, func() ([][]float32, error) {
		return rowsOf(core.Wrap(e.run(abi.ImageEmbedderEmbed, pictures)), e.dimension)
	})
}

// Forward returns the vectors as a differentiable tensor of [pictures, dimension]. In training mode
// it applies dropout.
func (e *ImageEmbedder) Forward(pictures []*wick.Tensor) *wick.Tensor {
	return forward(func() (abi.Handle, error) { return e.run(abi.ImageEmbedderForward, pictures) })
}

func (e *ImageEmbedder) run(
	call func(*abi.Object, []abi.Handle) (abi.Handle, error),
	pictures []*wick.Tensor,
) (abi.Handle, error) {
	return withHandles(pictures, func(images []abi.Handle) (abi.Handle, error) {
		return call(e.object, images)
	})
}

// Dimension returns the length of a vector.
func (e *ImageEmbedder) Dimension() int { return e.dimension }

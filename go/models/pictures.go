package models

import (
	"context"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// pictureNetwork is what [ResNet] and [ViT] share.
type pictureNetwork struct {
	object   *abi.Object
	reset    func(*abi.Object, int, abi.Arguments) error
	features func(*abi.Object, abi.Handle) (abi.Handle, error)
}

// ResetClassifier replaces the classification head with a new one. Create the optimizer afterwards.
// With 0 classes there is no head, and Forward returns the features.
//
// Options: [wick.WithGenerator].
func (n pictureNetwork) ResetClassifier(classes int, options ...ResetClassifierOption) error {
	return core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
		return n.reset(n.object, classes, arguments)
	})
}

// Features returns the input of the classification head: one feature vector for each image.
func (n pictureNetwork) Features(x *wick.Tensor) *wick.Tensor {
	return core.ApplyInTurn(n.features, n.object, x)
}

// ResNet is a layer from images [N, C, H, W] to logits. Its parameters have the same names as in
// timm and torchvision.
type ResNet struct {
	nn.Native
	pictureNetwork `wick:"-"`
}

func asResNet(object *abi.Object, err error) (*ResNet, error) {
	if err != nil {
		return nil, err
	}
	return &ResNet{
		adopt(object),
		pictureNetwork{object, abi.ResNetResetClassifier, abi.ResNetFeatures},
	}, nil
}

// NewResNet returns an untrained network by its name in timm and torchvision, such as "resnet18".
//
// Options: [wick.WithNumClasses], [wick.WithGenerator] and, through [wick.With], the other members
// of C++'s ResNetConfig, such as "num_channels".
func NewResNet(architecture string, options ...ResNetOption) (*ResNet, error) {
	return asResNet(core.MakeNamed(abi.ResNetNew, architecture, option.List(options)))
}

// ResNetFromPretrained loads a pretrained ResNet from timm or transformers, in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithFS].
func ResNetFromPretrained(name string, options ...ResNetFromPretrainedOption) (*ResNet, error) {
	return asResNet(loadPretrained(abi.ResNetFromPretrained, name, option.List(options)))
}

// ViT is the vision transformer, a layer from images [N, C, H, W] to logits. Its parameters have
// the same names as in transformers' files.
type ViT struct {
	nn.Native
	pictureNetwork `wick:"-"`
}

func asViT(object *abi.Object, err error) (*ViT, error) {
	if err != nil {
		return nil, err
	}
	return &ViT{
		adopt(object),
		pictureNetwork{object, abi.ViTResetClassifier, abi.ViTFeatures},
	}, nil
}

// NewViT returns an untrained network, which is ViT-B/16 by default.
//
// Options: [wick.WithNumClasses], [wick.WithGenerator] and, through [wick.With], the other members
// of C++'s ViTConfig, such as "hidden_size".
func NewViT(options ...ViTOption) (*ViT, error) {
	return asViT(core.Make(option.List(options), nil, abi.ViTNew))
}

// ViTFromPretrained loads a pretrained ViT from transformers, in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithFS].
func ViTFromPretrained(name string, options ...ViTFromPretrainedOption) (*ViT, error) {
	return asViT(loadPretrained(abi.ViTFromPretrained, name, option.List(options)))
}

// SavePretrained writes a folder that Wick and transformers both load, as
// [Transformer.SavePretrained] does.
func (v *ViT) SavePretrained(folder string) error { return module{v.object}.SavePretrained(folder) }

// ImageClassifier is a pretrained ResNet, ViT, DINOv2 or CLIP with its preprocessing and labels.
// CLIP has no classes of its own, and takes [WithCandidateLabels]. Any number of goroutines may use
// one at once.
type ImageClassifier struct {
	object *abi.Object
	labels []string
}

// WithLabels names a text file with a line for each class, to use in place of the config's labels.
// For CLIP, they are the default candidate labels. With [WithFS], it is a path from the root of
// that file system.
func WithLabels(path string) option.ModelsWithLabels {
	return option.New[option.ModelsWithLabels]("labels", path)
}

// ImageClassifierFromPretrained returns a classifier of the family that the model's config names.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithLabels], [WithFS].
func ImageClassifierFromPretrained(
	name string,
	options ...ImageClassifierFromPretrainedOption,
) (*ImageClassifier, error) {
	object, err := loadPretrained(abi.ImageClassifierFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	labels, err := abi.ImageClassifierLabels(object)
	if err != nil {
		return nil, err
	}
	return &ImageClassifier{object, labels}, nil
}

// Labels returns the class names. If the model has none, they are the class indices as text.
func (c *ImageClassifier) Labels() []string { return slices.Clone(c.labels) }

// Classify returns the most likely classes of a uint8 image [C, H, W] of any size, best first. It
// stops once ctx is done.
//
// Options: [WithTopK], which is 5 by default, [wick.WithThreads], and for CLIP
// [WithCandidateLabels] and [WithHypothesisTemplate].
func (c *ImageClassifier) Classify(
	ctx context.Context,
	picture *wick.Tensor,
	options ...ClassifyOption,
) ([]Prediction, error) {
	pictures := []*wick.Tensor{picture}
	classify := func(arguments abi.Arguments) ([]abi.CPrediction, error) {
		return withHandles(pictures, func(images []abi.Handle) ([]abi.CPrediction, error) {
			return abi.ImageClassifierClassify(c.object, images[0], arguments)
		})
	}
	return predict(ctx, c.labels, option.List(options), classify)
}

// Free releases the classifier immediately.
func (c *ImageClassifier) Free() { c.object.Free() }

// Package models has pretrained networks. A model is named by its folder, or by a hub name that is
// looked up in the Hugging Face cache. Nothing is downloaded.
package models

import (
	"example.com/wick"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/modelsabi"
)

var core = bridge.Wick.(*bridge.Core[wick.Tensor, wick.Option, wick.Generator])

// WithQuantize turns the weights of a model's linear layers into [wick.Int8] as it is loaded.
func WithQuantize(dtype wick.DType) wick.Option { return wick.With("quantize", dtype) }

// WithEncoderOnly leaves out the head of a BERT, ResNet or ViT, which a save would otherwise keep.
func WithEncoderOnly(only bool) wick.Option { return wick.With("encoder_only", only) }

// Find returns the folder of a model. For a missing one, the error has the command that gets it.
func Find(name string) (string, error) { return modelsabi.FindModel(name) }

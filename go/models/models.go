// Package models has pretrained networks. A model is named by its folder, or by a hub name that is
// looked up in the Hugging Face cache. Nothing is downloaded.
package models

import (
	"example.com/wick"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/modelsabi"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// WithQuantize quantizes the weights of a model's linear layers to [wick.Int8] as it is loaded.
func WithQuantize(dtype wick.DType) option.ModelsWithQuantize {
	return option.New[option.ModelsWithQuantize]("quantize", dtype)
}

// WithEncoderOnly drops the head of a BERT, ResNet or ViT, which saving would otherwise include.
func WithEncoderOnly(only bool) option.ModelsWithEncoderOnly {
	return option.New[option.ModelsWithEncoderOnly]("encoder_only", only)
}

// Find returns a model's folder. If the model is missing, the error shows how to download it.
func Find(name string) (string, error) { return modelsabi.FindModel(name) }

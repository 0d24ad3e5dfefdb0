package main

import (
	"example.com/wick"
	"example.com/wick/examples/fashion/network"
	"example.com/wick/nn"
)

// These are the networks of bench/networks.cpp, under the same names.
var networks = map[string]func() *nn.Sequential{
	"train-cnn":      network.New,
	"train-mlp":      mlp,
	"train-gpt":      gpt,
	"train-resnet18": resnet18,
	"train-lstm":     lstm,
}

const (
	vocabulary = 256
	tokens     = 128
	width      = 256
	heads      = 4
)

func mlp() *nn.Sequential {
	return nn.NewSequential(
		nn.NewLinear(784, 256), nn.NewReLU(),
		nn.NewLinear(256, 128), nn.NewReLU(),
		nn.NewLinear(128, 10),
	)
}

type positions struct{ Table *wick.Tensor }

func (p *positions) Forward(x *wick.Tensor) *wick.Tensor { return x.Add(p.Table) }

type block struct {
	Norm1    *nn.LayerNorm
	Qkv, Mix *nn.Linear
	Feed     *nn.Sequential
}

func newBlock() *block {
	return &block{
		nn.NewLayerNorm(width), nn.NewLinear(width, 3*width), nn.NewLinear(width, width),
		nn.NewSequential(
			nn.NewLayerNorm(width),
			nn.NewLinear(width, 4*width), nn.NewGELU(),
			nn.NewLinear(4*width, width),
		),
	}
}

func (b *block) Forward(x *wick.Tensor) *wick.Tensor {
	all := b.Qkv.Forward(b.Norm1.Forward(x)).Unflatten(2, 3*heads, -1).Transpose(1, 2)
	parts := must(all.Chunk(3, wick.WithDim(1)))
	attended := parts[0].ScaledDotProductAttention(parts[1], parts[2], wick.WithIsCausal(true))
	y := x.Add(b.Mix.Forward(attended.Transpose(1, 2).Flatten(wick.WithStartDim(2))))
	return y.Add(b.Feed.Forward(y))
}

func gpt() *nn.Sequential {
	return nn.NewSequential(
		nn.NewEmbedding(vocabulary, width),
		&positions{nn.NewParameter(wick.Zeros(wick.Shape{tokens, width}))},
		newBlock(), newBlock(), newBlock(), newBlock(),
		nn.NewLayerNorm(width),
		nn.NewLinear(width, vocabulary),
		nn.NewFlatten(wick.WithStartDim(0), wick.WithEndDim(1)),
	)
}

func conv(in, out, size, stride int) *nn.Conv2d {
	padding := wick.WithPadding(size / 2)
	return nn.NewConv2d(in, out, size, wick.WithStride(stride), padding, nn.WithBias(false))
}

type residual struct{ Body, Shortcut *nn.Sequential }

func newResidual(in, out int) *residual {
	body := nn.NewSequential(
		conv(in, out, 3, out/in), nn.NewBatchNorm2d(out), nn.NewReLU(),
		conv(out, out, 3, 1), nn.NewBatchNorm2d(out),
	)
	if in == out {
		return &residual{body, nn.NewSequential()}
	}
	return &residual{body, nn.NewSequential(conv(in, out, 1, 2), nn.NewBatchNorm2d(out))}
}

func (r *residual) Forward(x *wick.Tensor) *wick.Tensor {
	y := r.Body.Forward(x)
	check(y.AddInPlace(r.Shortcut.Forward(x)))
	check(y.ReLUInPlace())
	return y
}

func resnet18() *nn.Sequential {
	return nn.NewSequential(
		conv(3, 64, 7, 2), nn.NewBatchNorm2d(64), nn.NewReLU(),
		nn.NewMaxPool2d(3, wick.WithStride(2), wick.WithPadding(1)),
		newResidual(64, 64), newResidual(64, 64),
		newResidual(64, 128), newResidual(128, 128),
		newResidual(128, 256), newResidual(256, 256),
		newResidual(256, 512), newResidual(512, 512),
		nn.NewAdaptiveAvgPool2d(1), nn.NewFlatten(), nn.NewLinear(512, 10),
	)
}

type lastState struct{ LSTM *nn.LSTM }

func (l *lastState) Forward(x *wick.Tensor) *wick.Tensor {
	output, _, _ := l.LSTM.Forward(x)
	return output.Select(0, -1)
}

func lstm() *nn.Sequential {
	recurrent := nn.NewLSTM(128, 256, nn.WithNumLayers(2))
	return nn.NewSequential(&lastState{recurrent}, nn.NewLinear(256, 10))
}

package main

import (
	"example.com/wick"
	"example.com/wick/nn"
)

// vocabulary is every byte, so any text file will do.
const vocabulary = 256

type config struct {
	layers, heads, width int
	// context is the most tokens that the model sees at once.
	context int
}

// cache is one block's KV cache, stored as [2, 1, heads, context, width / heads].
type cache struct {
	stored *wick.Tensor
	length int
}

// extend appends the new tokens' keys and values, and returns those of all tokens so far.
func (c *cache) extend(keysAndValues *wick.Tensor) *wick.Tensor {
	fresh := keysAndValues.Size(3)
	if err := c.stored.Narrow(3, c.length, fresh).CopyFrom(keysAndValues); err != nil {
		return wick.Failed(err)
	}
	c.length += fresh
	return c.stored.Narrow(3, 0, c.length)
}

type block struct {
	Norm  *nn.LayerNorm
	QKV   *nn.Linear
	Mix   *nn.Linear
	Feed  *nn.Sequential
	heads int
}

func newBlock(c config) *block {
	return &block{
		Norm: nn.NewLayerNorm(c.width),
		QKV:  nn.NewLinear(c.width, 3*c.width),
		Mix:  nn.NewLinear(c.width, c.width),
		Feed: nn.NewSequential(
			nn.NewLayerNorm(c.width),
			nn.NewLinear(c.width, 4*c.width),
			nn.NewGELU(),
			nn.NewLinear(4*c.width, c.width),
		),
		heads: c.heads,
	}
}

// forward takes [batch, tokens, width]. With a cache, the tokens follow those in it.
func (b *block) forward(x *wick.Tensor, past *cache) *wick.Tensor {
	qkv := b.QKV.Forward(b.Norm.Forward(x)).Unflatten(2, 3, b.heads, -1).Permute(2, 0, 3, 1, 4)
	query, rest := qkv.Index(0), qkv.Index(wick.From(1))
	if past != nil {
		rest = past.extend(rest)
	}
	heads := query.ScaledDotProductAttention(rest.Index(0), rest.Index(1),
		wick.WithIsCausal(true), wick.WithCausalVariant(wick.CausalVariantLowerRight))
	x = x.Add(b.Mix.Forward(heads.Transpose(1, 2).Flatten(wick.WithStartDim(2))))
	return x.Add(b.Feed.Forward(x))
}

type gpt struct {
	Tokens    *nn.Embedding
	Positions *nn.Embedding
	Blocks    []*block
	Norm      *nn.LayerNorm
	Head      *nn.Linear
	config    config
}

func newGPT(c config) *gpt {
	model := &gpt{
		Tokens:    nn.NewEmbedding(vocabulary, c.width),
		Positions: nn.NewEmbedding(c.context, c.width),
		Norm:      nn.NewLayerNorm(c.width),
		Head:      nn.NewLinear(c.width, vocabulary),
		config:    c,
	}
	for range c.layers {
		model.Blocks = append(model.Blocks, newBlock(c))
	}
	return model
}

// newCaches returns an empty cache for each block. They belong to the caller's scope.
func (g *gpt) newCaches() []*cache {
	c := g.config
	caches := make([]*cache, c.layers)
	for i := range caches {
		caches[i] = &cache{
			stored: wick.Zeros(wick.Shape{2, 1, c.heads, c.context, c.width / c.heads}),
		}
	}
	return caches
}

// logits returns the next-byte logits at each position of [batch, tokens]. The caches may be nil.
func (g *gpt) logits(tokens *wick.Tensor, caches []*cache) *wick.Tensor {
	return wick.Tidy(func() *wick.Tensor {
		first := 0
		if caches == nil {
			caches = make([]*cache, len(g.Blocks))
		} else {
			first = caches[0].length
		}
		positions := wick.Arange(first, first+tokens.Size(1), 1)
		x := g.Tokens.Forward(tokens).Add(g.Positions.Forward(positions))
		for i, block := range g.Blocks {
			x = block.forward(x, caches[i])
		}
		return g.Head.Forward(g.Norm.Forward(x))
	})
}

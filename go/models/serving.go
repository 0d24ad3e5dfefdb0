package models

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithCacheBytes limits the memory of the KV cache, past which requests wait. The cache grows only
// as it is used. The default is a quarter of the machine's memory.
func WithCacheBytes(bytes int64) option.ModelsWithCacheBytes {
	return option.New[option.ModelsWithCacheBytes]("cache_bytes", bytes)
}

// WithCacheDType keeps the KV cache in float32, float16 or bfloat16. The default is float16 for a
// model whose weights are quantized in blocks, and otherwise float32.
func WithCacheDType(dtype wick.DType) option.ModelsWithCacheDType {
	return option.New[option.ModelsWithCacheDType]("cache_dtype", dtype)
}

// WithStepTokens sets the most tokens in one forward pass. A longer prompt goes in chunks. The
// default is 512.
func WithStepTokens(tokens int) option.ModelsWithStepTokens {
	return option.New[option.ModelsWithStepTokens]("step_tokens", tokens)
}

// SetServingOptions replaces all the options for serving, and empties the KV cache. Requests that
// are under way compute their tokens again.
//
// Options: [WithCacheBytes], [WithCacheDType], [WithStepTokens].
func (g *TextGenerator) SetServingOptions(options ...ServingOption) error {
	return core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
		return abi.TextGeneratorSetServingOptions(g.object, arguments)
	})
}

// ServingStatistics says what a generator is doing, and has done.
type ServingStatistics struct {
	// Running counts the requests that are being served, and Waiting those that wait for the KV
	// cache's memory.
	Running, Waiting int
	// CacheBytes includes the pages that are kept for later requests.
	CacheBytes int
	// Steps counts the forward passes, ComputedTokens their tokens, and CachedTokens those that
	// were found in the KV cache instead.
	Steps, ComputedTokens, CachedTokens int
	// Preemptions is how often a request has had to give its pages to another.
	Preemptions int
}

// ServingStatistics returns the generator's present statistics.
func (g *TextGenerator) ServingStatistics() (ServingStatistics, error) {
	var now abi.CServingStatistics
	err := abi.TextGeneratorServingStatistics(g.object, &now)
	return ServingStatistics{
		Running:        now.Running,
		Waiting:        now.Waiting,
		CacheBytes:     now.CacheBytes,
		Steps:          now.Steps,
		ComputedTokens: now.ComputedTokens,
		CachedTokens:   now.CachedTokens,
		Preemptions:    now.Preemptions,
	}, err
}

// ClearCache frees the KV cache's memory.
func (g *TextGenerator) ClearCache() error { return abi.TextGeneratorClearCache(g.object) }

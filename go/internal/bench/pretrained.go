package main

import (
	"context"
	"sync"
	"sync/atomic"

	"example.com/wick"
	"example.com/wick/models"
)

func pretrained(name string, x *wick.Tensor) func() *wick.Tensor {
	switch name {
	case "infer-gpt2":
		gpt2 := must(models.CausalLMFromPretrained("openai-community/gpt2"))
		prompt := must(wick.Values[int64](x))
		return func() *wick.Tensor {
			// With no end-of-sequence token, each run generates as many tokens as PyTorch's does.
			all := []models.GenerateOption{models.WithMaxTokens(64), models.WithEOSTokenIDs()}
			ids := must(gpt2.Generate(context.Background(), prompt, all...))
			return wick.FromValues(ids)
		}
	case "infer-resnet18":
		resnet := must(models.ResNetFromPretrained("timm/resnet18.a1_in1k"))
		return func() *wick.Tensor { return resnet.Forward(x) }
	default:
		bert := must(models.BertFromPretrained("sentence-transformers/all-MiniLM-L6-v2"))
		return func() *wick.Tensor {
			hidden, _ := bert.Forward(x)
			return hidden
		}
	}
}

// inferring shares out the requests among that many goroutines.
func inferring(answer func() *wick.Tensor, callers int) row {
	var first *wick.Tensor
	check(wick.Infer(context.Background(), func() error {
		first = answer().Keep()
		return first.Err()
	}))
	return row{map[string]*wick.Tensor{"y": first}, func(count int) {
		var taken atomic.Int64
		var done sync.WaitGroup
		for range callers {
			done.Add(1)
			go func() {
				defer done.Done()
				for taken.Add(1) <= int64(count) {
					check(wick.Infer(context.Background(), func() error { return answer().Err() }))
				}
			}()
		}
		done.Wait()
	}}
}

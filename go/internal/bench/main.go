// Command bench is the Go side of the benchmark. It speaks as wick_bench does: it prints a result
// to compare, or its memory. Then for each count that it reads, it prints the seconds for one run.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"example.com/wick"
	"example.com/wick/examples/fashion/network"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func training(file string, inputs map[string]*wick.Tensor) (result float64, run func(int)) {
	model := network.New()
	check(nn.Load(model, file, nn.WithStrict(false)))
	optimizer := must(optim.NewAdamW(nn.Parameters(model)))
	run = func(count int) {
		for range count {
			result = must(network.Step(model, optimizer, inputs["x"], inputs["target"]))
		}
	}
	run(3)
	check(optimizer.SetLR(1e-7))
	return result, run
}

func adding(x, w *wick.Tensor) (result float64, run func(int)) {
	// About as many ops as a small step has.
	const perScope = 100
	return must(wick.Item[float64](x.Add(w).Sum())), func(count int) {
		for ; count > 0; count -= perScope {
			check(wick.Scope(func() error {
				for range min(count, perScope) {
					x.Add(w)
				}
				return nil
			}))
		}
	}
}

func main() {
	inputs := must(wick.Load(os.Args[2]))
	var result float64
	var run func(int)
	switch os.Args[1] {
	case "train-cnn":
		result, run = training(os.Args[2], inputs)
	case "serve-minilm":
		result, run = serving(inputs["x"], os.Args[3])
	default:
		result, run = adding(inputs["x"], inputs["w"])
	}
	fmt.Println(strconv.FormatFloat(result, 'f', -1, 64))
	for {
		var count int
		if _, err := fmt.Scan(&count); err != nil {
			return
		}
		start := time.Now()
		run(count)
		fmt.Println(time.Since(start).Seconds() / float64(count))
	}
}

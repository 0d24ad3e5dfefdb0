// Command bench is the Go side of the benchmark. It uses the same protocol as wick_bench: it writes
// a result for comparison, and prints its memory growth. Then, for each repeat count that it reads,
// it prints the seconds per run.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/wick"
	"example.com/wick/examples/fashion/network"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// row is one benchmark: the results that the other implementation must match, and the work to time.
type row struct {
	results map[string]*wick.Tensor
	run     func(count int)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func peakMemory() int {
	status := must(os.ReadFile("/proc/self/status"))
	kilobytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]
	return 1024 * must(strconv.Atoi(string(kilobytes)))
}

func training(model nn.Layer, inputs map[string]*wick.Tensor) row {
	check(nn.LoadStateDict(model, inputs, nn.WithStrict(false)))
	optimizer := must(optim.NewAdamW(nn.Parameters(model)))
	var loss float64
	run := func(count int) {
		for range count {
			loss = must(network.Step(model, optimizer, inputs["x"], inputs["target"]))
		}
	}
	run(3)
	check(optimizer.SetLR(1e-7))
	return row{map[string]*wick.Tensor{"loss": wick.FromValues(float32(loss))}, run}
}

func adding(x, w *wick.Tensor) row {
	// This is about the number of ops in a small training step.
	const perScope = 100
	return row{map[string]*wick.Tensor{"y": x.Add(w)}, func(count int) {
		for ; count > 0; count -= perScope {
			check(wick.Scope(func() error {
				for range min(count, perScope) {
					x.Add(w)
				}
				return nil
			}))
		}
	}}
}

func main() {
	name := os.Args[1]
	if name == "chat" {
		serveChat(os.Args[2])
		return
	}
	idle := peakMemory()
	inputs := must(wick.Load(os.Args[2]))
	var chosen row
	switch {
	case strings.HasPrefix(name, "train"):
		chosen = training(networks[name](), inputs)
	case strings.HasPrefix(name, "infer"):
		chosen = inferring(pretrained(name, inputs["x"]), 1)
	case name == "serve-minilm":
		chosen = inferring(pretrained(name, inputs["x"]), 16)
	default:
		chosen = adding(inputs["x"], inputs["w"])
	}
	growth := peakMemory() - idle
	check(wick.Save(chosen.results, os.Args[3]))
	fmt.Println(growth)
	for {
		var count int
		if _, err := fmt.Scan(&count); err != nil {
			return
		}
		start := time.Now()
		chosen.run(count)
		fmt.Println(time.Since(start).Seconds() / float64(count))
	}
}

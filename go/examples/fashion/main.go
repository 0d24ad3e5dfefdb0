// Command fashion trains a convolutional network on Fashion-MNIST.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/examples/fashion/network"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

var (
	folder = flag.String(
		"data",
		"/usr/share/datasets/fashion-mnist",
		"the folder of the gzipped IDX files",
	)
	epochs = flag.Int("epochs", 3, "passes over the data")
	out    = flag.String("out", "fashion.safetensors", "where the weights go")
)

func loader(part string, shuffle bool) (*data.Loader, error) {
	pictures := wick.ReadIDX(filepath.Join(*folder, part+"-images-idx3-ubyte.gz"))
	labels := wick.ReadIDX(filepath.Join(*folder, part+"-labels-idx1-ubyte.gz")).ToType(wick.Int64)
	return data.NewLoader(
		data.Tensors{pictures, labels},
		data.WithBatchSize(128),
		data.WithShuffle(shuffle),
	)
}

func train(ctx context.Context, model nn.Layer) error {
	batches, err := loader("train", true)
	if err != nil {
		return err
	}
	optimizer, err := optim.NewAdamW(nn.Parameters(model))
	if err != nil {
		return err
	}
	schedule, err := optim.NewOneCycleLR(optimizer, 3e-3, *epochs*batches.Len())
	if err != nil {
		return err
	}
	for epoch := range *epochs {
		total := 0.0
		for batch, err := range batches.All(ctx) {
			if err != nil {
				return err
			}
			err = wick.Scope(func() error {
				defer batch.Free()
				loss, err := network.Step(model, optimizer, network.Input(batch[0]), batch[1])
				if err != nil {
					return err
				}
				total += loss
				return schedule.Step()
			})
			if err != nil {
				return err
			}
		}
		fmt.Printf("epoch %d: loss %.4f\n", epoch+1, total/float64(batches.Len()))
	}
	return nil
}

func accuracy(ctx context.Context, model nn.Layer) (float64, error) {
	batches, err := loader("t10k", false)
	if err != nil {
		return 0, err
	}
	right, all := 0, 0
	for batch, err := range batches.All(ctx) {
		if err != nil {
			return 0, err
		}
		err = wick.Infer(ctx, func() error {
			count, err := wick.Item[int](
				model.Forward(network.Input(batch[0])).ArgMax(wick.WithDim(1)).Eq(batch[1]).Sum(),
			)
			right, all = right+count, all+batch[1].Numel()
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return float64(right) / float64(all), nil
}

func run(ctx context.Context) error {
	wick.ManualSeed(0)
	model := network.New()
	if err := train(ctx, model); err != nil {
		return err
	}
	if err := nn.Save(model, *out); err != nil {
		return err
	}
	if err := nn.ForInference(model); err != nil {
		return err
	}
	share, err := accuracy(ctx, model)
	if err == nil {
		fmt.Printf("test accuracy %.4f\n", share)
	}
	return err
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

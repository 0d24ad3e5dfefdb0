// This program trains on the simulated GPU, on as many ranks as it was launched with, and checks
// that a plug-in's error arrives whole. It prints the number of ranks, or else the error.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/wick"
	"example.com/wick/distributed"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

type network struct{ Hidden, Output *nn.Linear }

func (n *network) forward(x *wick.Tensor) *wick.Tensor {
	return n.Output.Forward(n.Hidden.Forward(x).Tanh())
}

// learnXOR returns the last loss. No linear model gets below 0.25.
func learnXOR(device wick.Device) (loss float32, err error) {
	wick.ManualSeed(0)
	x := wick.FromValues([][]float32{{0, 0}, {0, 1}, {1, 0}, {1, 1}}).To(device)
	y := wick.FromValues([][]float32{{0}, {1}, {1}, {0}}).To(device)
	model := &network{nn.NewLinear(2, 16), nn.NewLinear(16, 1)}
	if err := nn.To(model, device); err != nil {
		return 0, err
	}
	parallel, err := distributed.NewDataParallel(model)
	if err != nil {
		return 0, err
	}
	optimizer, err := optim.NewAdamW(nn.Parameters(model), optim.WithLR(0.02))
	if err != nil {
		return 0, err
	}
	step := func() error {
		optimizer.ZeroGrad()
		if err := parallel.Backward(model.forward(x).MSELoss(y), 1); err != nil {
			return err
		}
		return optimizer.Step()
	}
	for range 200 {
		if err := wick.Scope(step); err != nil {
			return 0, err
		}
	}
	return wick.Item[float32](model.forward(x).MSELoss(y))
}

func checkErrors(device wick.Device) error {
	x := wick.Ones(wick.Shape{2}, wick.WithDevice(device))
	x.IndexSelect(0, wick.FromValues([]int64{2}).To(device))
	err := wick.Synchronize(device)
	if !errors.Is(err, wick.ErrIndex) || !strings.Contains(err.Error(), "index 2 is out of range") {
		return errors.Join(errors.New("a bad index did not give its error"), err)
	}
	err = wick.Empty(wick.Shape{1 << 40}, wick.WithDevice(device)).Err()
	if !errors.Is(err, wick.ErrMemory) {
		return errors.Join(errors.New("a tensor of 4 TB did not run out of memory"), err)
	}
	return nil
}

func run() error {
	device, err := wick.ParseDevice("sim")
	if err != nil {
		return err
	}
	if err := distributed.InitProcessGroup(); err != nil {
		return err
	}
	loss, err := learnXOR(device)
	if err != nil {
		return err
	}
	if !(loss < 1e-3) {
		return fmt.Errorf("the loss is still %g", loss)
	}
	if err := checkErrors(device); err != nil {
		return err
	}
	count := wick.Ones(wick.Shape{}, wick.WithDevice(device))
	if err := distributed.AllReduce(count, distributed.Sum); err != nil {
		return err
	}
	ranks, err := wick.Item[float32](count)
	if err != nil {
		return err
	}
	fmt.Printf("ranks: %g, loss: %.1g\n", ranks, loss)
	return distributed.DestroyProcessGroup()
}

func main() {
	if err := run(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

package nn_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/wick"
	"example.com/wick/nn"
)

func TestRawTensorsAreNeverReplacedUnderAnOp(t *testing.T) {
	const width = 256
	filled := func(value int) *wick.Tensor { return wick.Full(wick.Shape{width, width}, float64(value)) }
	model := struct{ Weight *wick.Tensor }{filled(0).Keep()}
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 2 {
		readers.Add(1)
		go func() {
			defer readers.Done()
			for !done.Load() {
				err := wick.Scope(func() error {
					sums := model.Weight.MatMul(model.Weight)
					spread, err := wick.Item[float32](sums.Max().Sub(sums.Min()))
					if spread != 0 {
						t.Errorf("an op saw two weights, whose products differ by %v", spread)
					}
					return err
				})
				if err != nil {
					t.Error(err)
				}
			}
		}()
	}
	for round := range 2000 {
		state := map[string]*wick.Tensor{"weight": filled(round % 7)}
		err := nn.LoadStateDict(&model, state, nn.WithAssign(true))
		if err != nil && !strings.Contains(err.Error(), "is running") {
			t.Error(err)
		}
		state["weight"].Free()
	}
	done.Store(true)
	readers.Wait()
}

package wick

import "example.com/wick/internal/abi"

// Graph is a GPU's work, captured once and replayed with a single launch. It keeps the memory of
// every tensor that the work uses. One goroutine may use it at a time.
type Graph struct{ object *abi.Object }

// NewGraph calls step in a [Scope] and captures its kernels, none of which runs yet. Use
// [Tensor.Keep] on the results that you will read. Step cannot wait for the device, read values
// out, or copy from memory that is not pinned.
func NewGraph(device Device, step func() error) (*Graph, error) {
	if step == nil {
		return nil, abi.Fail(ErrValue, "NewGraph: the step is nil")
	}
	object, err := abi.CaptureGraph(device.Code(), callback(func(abi.Frame) ([]*Tensor, error) {
		return nil, step()
	}))
	if err != nil {
		return nil, err
	}
	return &Graph{object}, nil
}

func (g *Graph) native() *abi.Object {
	if g == nil {
		return nil
	}
	return g.object
}

// Replay queues the work on the current stream, on the same memory as before. Each replay draws new
// random numbers, and an optimizer takes its rate as it is now. Other numbers stay as captured.
func (g *Graph) Replay() error { return g.native().Replay() }

// Free waits for the device, and ends the graph.
func (g *Graph) Free() { g.native().Free() }

package wick

import "example.com/wick/internal/abi"

// Graph is a CUDA graph: GPU work that is captured once and replayed with a single launch. It keeps
// alive the memory of every tensor that the work uses. Only one goroutine may use it at a time.
type Graph struct{ object *abi.Object }

// NewGraph calls step in a [Scope] and captures its kernels without running them. Call
// [Tensor.Keep] on the results that you will read. The step must not synchronise with the device,
// read values back to the host, or copy from memory that is not pinned.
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

// Replay queues the captured work on the current stream, using the same memory as at capture. Each
// replay draws new random numbers and uses each optimizer's current learning rate and momentum.
// Other host values stay as they were captured.
func (g *Graph) Replay() error { return abi.GraphReplay(g.native()) }

// Free synchronises with the device, and releases the graph.
func (g *Graph) Free() { g.native().Free() }

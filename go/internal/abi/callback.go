package abi

// Frame is one call of a callback. Its handles are freed when the call ends.
type Frame struct{ c *CFrame }

// Callback is a Go function that the library calls, in a block of its own that frees its tensors.
type Callback func(Frame) error

// Inputs returns a function's inputs or gradients, or a hook's gradient.
func (f Frame) Inputs() []Handle { return f.c.Inputs.view() }

// Saved returns what a function's forward saved.
func (f Frame) Saved() []Handle { return f.c.Saved.view() }

// Needs reports whether each of a function's inputs needs its gradient.
func (f Frame) Needs() []bool {
	needs := make([]bool, f.c.NeedsInputGrad.count)
	for i, need := range f.c.NeedsInputGrad.view() {
		needs[i] = need != 0
	}
	return needs
}

// Example returns the index that a data set is asked for, and the generator that goes with it.
func (f Frame) Example() (int, *Object) { return f.c.Index, Borrow(f.c.Generator) }

// Step returns the step or cycle count that a scheduler passes to its function, or the step
// count of an optimizer's update.
func (f Frame) Step() int { return f.c.Index }

// Examples returns the number of examples in a collate function's inputs.
func (f Frame) Examples() int { return f.c.Examples }

// ReturnNumber adds a result that is a number.
func (f Frame) ReturnNumber(number float64) error { return frameReturnNumber(f.c, number) }

// Return adds a result.
func (f Frame) Return(h Handle) error { return frameReturn(f.c, h) }

// Save saves a tensor for the backward pass.
func (f Frame) Save(h Handle) error { return frameSave(f.c, h) }

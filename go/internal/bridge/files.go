package bridge

import "example.com/wick/internal/abi"

// FileCalls is what package wick offers for files of tensors, for its type of option.
type FileCalls[Option any] struct {
	// Save writes a state, with the options of wick.Save.
	Save func(state *abi.Object, path string, options []Option) error
	// Load calls read, with the options of wick.Load.
	Load func(options []Option, read func(abi.Arguments) (*abi.Object, error)) (*abi.Object, error)
	// Split parts the options with these names from the others.
	Split func(options []Option, names ...string) (named, others []Option)
	// Read sets the variables that targets points to, for options that stay in Go.
	Read func(options []Option, targets map[string]any) error
}

// Files is the FileCalls of package wick, which sets it as it starts.
var Files any

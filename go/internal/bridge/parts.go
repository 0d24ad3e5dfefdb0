package bridge

import "example.com/wick/internal/abi"

// Stateful is the native side of a value that a checkpoint can hold.
type Stateful struct {
	Object *abi.Object
	// Loaded, unless it is nil, is called after a load that has succeeded.
	Loaded func()
}

// StatefulOf has a function from each package with such values, which adds it as it starts. A
// function returns false for a value that is not of its package.
var StatefulOf []func(value any) (Stateful, bool)

// WithModule calls use with a native module of a model's parts. Package nn sets it as it starts.
var WithModule func(model any, use func(*abi.Object) error) error

package abi

// These are the C functions that take a callback. They differ in what keeps it alive.

// newKeeperOf creates an object whose keeper holds its callback.
func newKeeperOf(callback Callback, create func(cCallback) (*Object, error)) (*Object, error) {
	native, _, kept := callback.kept()
	object, err := create(native)
	if err == nil {
		object.keeper.keep(kept)
	}
	return object, err
}

// RegisterHook adds a hook to a tensor.
func RegisterHook(h Handle, holder *Attached, hook Callback) (*Object, error) {
	native, attach := hook.rooted()
	registration, err := tensorRegisterHook(h, native)
	if err == nil {
		attach(h, holder)
	}
	return registration, err
}

// RegisterForwardHook adds a hook to a module.
func (o *Object) RegisterForwardHook(hook Callback) (*Object, error) {
	native, _, kept := hook.kept()
	registration, err := moduleRegisterForwardHook(o, native)
	if err == nil {
		o.keeper.keep(kept)
	}
	return registration, err
}

// ApplyFunction calls an op with a custom gradient. It defines the op anew for each call, so that
// only the autograd graph holds the callbacks, and no reference cycle through them outlives the
// graph.
func ApplyFunction(
	name string,
	forward, backward Callback,
	inputs []Handle,
) ([]Handle, Attach, error) {
	// The library releases only the callbacks that have reached it.
	if err := checkTexts(name); err != nil {
		return nil, nil, err
	}
	first, attachForward := forward.rooted()
	second, attachBackward := backward.rooted()
	function, err := functionNew(name, first, second)
	if err != nil {
		return nil, nil, err
	}
	defer Free(function)
	outputs, err := FunctionApply(function, inputs)
	return outputs, func(output Handle, holder *Attached) {
		attachForward(output, holder)
		attachBackward(output, holder)
	}, err
}

// Checkpoint calls a function with activation checkpointing, so the backward pass calls it again.
func Checkpoint(function Callback, inputs []Handle) ([]Handle, error) {
	return checkpoint(function.strong(), inputs)
}

// Closure converts a callback to an argument. It returns the native object, or an error that
// packing the arguments then reports.
func Closure(callback Callback) any {
	object, err := newKeeperOf(callback, closureNew)
	if err != nil {
		return err
	}
	return object
}

// NewCallbackDataset makes a data set whose examples a callback gives.
func NewCallbackDataset(size int, get Callback) (*Object, error) {
	return newKeeperOf(get, func(c cCallback) (*Object, error) {
		return datasetFromCallback(size, c)
	})
}

// NewCallbackSampler makes a sampler whose indices a callback gives.
func NewCallbackSampler(size int, draw Callback) (*Object, error) {
	return newKeeperOf(draw, func(c cCallback) (*Object, error) {
		return samplerFromCallback(size, c)
	})
}

// CaptureGraph captures what step does on a device.
func CaptureGraph(device int, step Callback) (*Object, error) {
	return graphCapture(device, step.strong())
}

// GradCheck checks a function's gradient against finite differences.
func GradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return gradcheck(function.strong(), inputs, arguments)
}

// GradGradCheck is like GradCheck, but checks second-order gradients.
func GradGradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return gradgradcheck(function.strong(), inputs, arguments)
}

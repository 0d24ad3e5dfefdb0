package abi

// These are the C functions that take a callback. They differ in what keeps it alive.

// newKeeperOf creates an object whose keeper holds its callback.
func newKeeperOf(callback Callback, create func(cCallback) (*Object, error)) (*Object, error) {
	exported, kept := callback.kept(false)
	object, err := create(exported.native)
	if err == nil {
		object.keeper.keep(kept)
	}
	return object, err
}

// RegisterHook adds a hook to a tensor.
func RegisterHook(h Handle, hook Callback) (*Object, error) {
	return tensorRegisterHook(h, hook.inGraph().native)
}

// RegisterForwardHook adds a hook to a module.
func (o *Object) RegisterForwardHook(hook Callback) (*Object, error) {
	return o.registerHook(moduleRegisterForwardHook, hook)
}

// RegisterForwardPreHook adds a hook that runs before a module.
func (o *Object) RegisterForwardPreHook(hook Callback) (*Object, error) {
	return o.registerHook(moduleRegisterForwardPreHook, hook)
}

func (o *Object) registerHook(
	register func(*Object, cCallback) (*Object, error),
	hook Callback,
) (*Object, error) {
	exported, kept := hook.kept(false)
	registration, err := register(o, exported.native)
	if err == nil {
		o.keeper.keep(kept)
	}
	return registration, err
}

// ApplyFunction calls an op with a custom gradient. It defines the op anew for each call, so that
// only the autograd graph holds the callbacks, and no reference cycle through them outlives the
// graph.
func ApplyFunction(name string, forward, backward Callback, inputs []Handle) ([]Handle, error) {
	// The library releases only the callbacks that have reached it.
	if err := checkTexts(name); err != nil {
		return nil, err
	}
	return Queued(func() ([]Handle, error) {
		first, second := forward.inGraph(), backward.inGraph()
		function, err := functionNew(name, first.native, second.native)
		if err != nil {
			return nil, err
		}
		defer Free(function)
		record := func() ([]Handle, error) { return FunctionApply(function, inputs) }
		return anchoring(record, int64(first.id), int64(second.id))
	})
}

// Checkpoint calls a function with activation checkpointing, so the backward pass calls it again.
func Checkpoint(function Callback, inputs []Handle) ([]Handle, error) {
	return Queued(func() ([]Handle, error) {
		exported := function.inGraph()
		record := func() ([]Handle, error) { return checkpoint(exported.native, inputs) }
		return anchoring(record, int64(exported.id))
	})
}

// anchoring tells collectWithCycles that the nodes which record makes hold those callbacks.
func anchoring(record func() ([]Handle, error), callbacks ...int64) ([]Handle, error) {
	firstNode := goNextNode()
	outputs, err := record()
	if err == nil {
		err = goAnchor(outputs, firstNode, callbacks)
	}
	if err != nil {
		for _, output := range outputs {
			Free(output)
		}
		return nil, err
	}
	return outputs, nil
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

// NewCallbackOptimizer makes an optimizer whose update is a callback.
func NewCallbackOptimizer(
	parameters []Handle,
	options Arguments,
	update Callback,
) (*Object, error) {
	return newKeeperOf(update, func(c cCallback) (*Object, error) {
		return optimizerFromCallback(parameters, options, c)
	})
}

// StepWithClosure steps an optimizer, and returns the first loss that closure gave.
func StepWithClosure(optimizer *Object, closure Callback) (Handle, error) {
	return optimizerStepClosure(optimizer, closure.rooted())
}

// ScaledStepWithClosure is StepWithClosure through a gradient scaler.
func ScaledStepWithClosure(scaler, optimizer *Object, closure Callback) (Handle, error) {
	return gradScalerStepClosure(scaler, optimizer, closure.rooted())
}

// CaptureGraph captures what step does on a device.
func CaptureGraph(device int, step Callback) (*Object, error) {
	return graphCapture(device, step.rooted())
}

// Jacobian returns the blocks of a function's Jacobian, row by row.
func Jacobian(function Callback, inputs []Handle, arguments Arguments) ([]Handle, error) {
	return jacobian(function.rooted(), inputs, arguments)
}

// Hessian returns the blocks of a function's Hessian, row by row.
func Hessian(function Callback, inputs []Handle, arguments Arguments) ([]Handle, error) {
	return hessian(function.rooted(), inputs, arguments)
}

// JacobianProduct is the type of VJP and JVP.
type JacobianProduct func(Callback, []Handle, []Handle, Arguments) ([]Handle, []Handle, error)

// VJP returns a function's outputs and its vector-Jacobian products.
func VJP(function Callback, inputs, v []Handle, arguments Arguments) ([]Handle, []Handle, error) {
	return vJP(function.rooted(), inputs, v, arguments)
}

// JVP returns a function's outputs and its Jacobian-vector products.
func JVP(function Callback, inputs, v []Handle, arguments Arguments) ([]Handle, []Handle, error) {
	return jVP(function.rooted(), inputs, v, arguments)
}

// UpdateBN measures a module's batch statistics over what runBatches runs.
func UpdateBN(module *Object, runBatches Callback) error {
	return moduleUpdateBN(module, runBatches.rooted())
}

// GradCheck checks a function's gradient against finite differences.
func GradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return gradcheck(function.rooted(), inputs, arguments)
}

// GradGradCheck is like GradCheck, but checks second-order gradients.
func GradGradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return gradgradcheck(function.rooted(), inputs, arguments)
}

package optim

import (
	"fmt"
	"maps"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Update is one parameter's part of a step of a custom optimizer. Its tensors are valid only
// during the call that receives it.
type Update struct {
	// Parameter is to be changed in place. For a float16 or bfloat16 parameter, it is the float32
	// master weight.
	Parameter *wick.Tensor
	// Grad is dense, and has the dtype of Parameter. With [WithMaximize] it is already negated.
	Grad *wick.Tensor
	// Buffers holds the parameter's state by name. Change each in place, or replace its entry.
	Buffers map[string]*wick.Tensor
	// Step counts the parameter's steps from 1.
	Step int

	// These are the current options of the parameter's group. One that was never given is 0.
	LR, Momentum, Eps, WeightDecay float64
	Betas                          [2]float64
}

// NewCustom returns an optimizer whose step calls update for each parameter that has a gradient.
// Each parameter keeps one tensor for each name in buffers, which starts as zeros of its shape and
// is saved in state dicts and checkpoints.
//
// The function runs in its own scope, with gradient recording disabled. An error or a panic in it
// ends the step and becomes its error, and the earlier parameters may then have been updated.
//
// [WithLR] is required. Parameter groups and schedules can change only the options given here.
//
// Options: [WithLR], [WithMomentum], [WithBetas], [WithEps], [WithWeightDecay], [WithMaximize].
func NewCustom(
	parameters []*wick.Tensor,
	buffers []string,
	update func(Update) error,
	options ...CustomOption,
) (*Optimizer, error) {
	if update == nil {
		return nil, abi.Fail(wick.ErrValue, "NewCustom: the update function is nil")
	}
	names := slices.Clone(buffers)
	callback := func(frame abi.Frame) error {
		given, err := updateOf(frame, names)
		if err != nil {
			return err
		}
		kept := maps.Clone(given.Buffers)
		if err := update(given); err != nil {
			return err
		}
		return storeReplaced(kept, given.Buffers)
	}
	settings := option.Append([]option.Setting{option.Set("buffers", names)}, options)
	create := func(handles []abi.Handle, arguments abi.Arguments) (*abi.Object, error) {
		return abi.NewCallbackOptimizer(handles, arguments, callback)
	}
	return optimizerFrom(create, parameters, settings)
}

// storeReplaced copies each tensor that an update put in its map into the buffer of that name.
func storeReplaced(buffers, given map[string]*wick.Tensor) error {
	for name, value := range given {
		buffer, known := buffers[name]
		if !known {
			return abi.Fail(wick.ErrValue, "Step: NewCustom was given no buffer %q", name)
		}
		if value == buffer {
			continue
		}
		if err := buffer.CopyFrom(value); err != nil {
			return fmt.Errorf("the buffer %q: %w", name, err)
		}
	}
	return nil
}

// updateOf reads a frame as wick_optimizer_from_callback lays it out.
func updateOf(frame abi.Frame, names []string) (Update, error) {
	numbers, err := wick.Values[float64](core.Wrap(frame.Saved()[0], nil))
	if err != nil {
		return Update{}, err
	}
	inputs := frame.Inputs()
	buffers := make(map[string]*wick.Tensor, len(names))
	for i, name := range names {
		buffers[name] = core.Wrap(inputs[2+i], nil)
	}
	return Update{
		Parameter:   core.Wrap(inputs[0], nil),
		Grad:        core.Wrap(inputs[1], nil),
		Buffers:     buffers,
		Step:        frame.Step(),
		LR:          numbers[0],
		Momentum:    numbers[1],
		Betas:       [2]float64(numbers[2:4]),
		Eps:         numbers[4],
		WeightDecay: numbers[5],
	}, nil
}

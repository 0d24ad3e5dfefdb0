package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// GradScaler scales the loss so that float16 gradients do not underflow, and skips a step whose
// gradients overflow. With a fused optimizer it never synchronises with the device, so a
// [wick.Graph] can capture it.
type GradScaler struct{ object *abi.Object }

// GradScalerState is the complete state of a [GradScaler] between two steps.
type GradScalerState struct {
	Scale float64
	// GrowthTracker counts the steps since the scale last changed.
	GrowthTracker int
}

// NewGradScaler returns a scaler.
func NewGradScaler(options ...GradScalerOption) (*GradScaler, error) {
	object, err := core.Make(option.List(options), nil, abi.GradScalerNew)
	if err != nil {
		return nil, err
	}
	return &GradScaler{object}, nil
}

func (s *GradScaler) native() *abi.Object {
	if s == nil {
		return nil
	}
	return s.object
}

// Scale returns the loss times the scale.
func (s *GradScaler) Scale(loss *wick.Tensor) *wick.Tensor {
	return core.Apply(abi.GradScalerScale, s.native(), loss)
}

// Unscale divides the gradients by the scale. Call it before gradient clipping. Otherwise Step
// calls it for you.
func (s *GradScaler) Unscale(optimizer *Optimizer) error {
	return abi.GradScalerUnscale(s.native(), optimizer.native())
}

// Step steps the optimizer, unless one of its gradients is infinite or NaN.
func (s *GradScaler) Step(optimizer *Optimizer) error {
	if err := abi.CheckBackward(); err != nil {
		return err
	}
	return abi.GradScalerStep(s.native(), optimizer.native())
}

// Update lowers the scale if a step was skipped, and raises it after enough steps without overflow.
// Call it after all optimizers have stepped.
func (s *GradScaler) Update() error { return abi.GradScalerUpdate(s.native()) }

// State synchronises with the device, and returns the scale and the growth tracker.
func (s *GradScaler) State() (GradScalerState, error) {
	scale, tracker, err := abi.GradScalerGetState(s.native())
	return GradScalerState{scale, tracker}, err
}

// SetState restores what State returned.
func (s *GradScaler) SetState(state GradScalerState) error {
	return abi.GradScalerSetState(s.native(), state.Scale, state.GrowthTracker)
}

// Free releases the scaler immediately.
func (s *GradScaler) Free() { s.native().Free() }

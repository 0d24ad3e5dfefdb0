package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// GradScaler scales the loss so that float16 gradients do not underflow, and skips a step whose
// gradients overflow. It never synchronises with the device, so a [wick.Graph] can capture it.
type GradScaler struct{ object *abi.Object }

// GradScalerState is the complete state of a [GradScaler] between two steps.
type GradScalerState struct {
	Scale float64
	// GrowthTracker counts the steps since the scale last changed.
	GrowthTracker int
}

// NewGradScaler returns a scaler.
func NewGradScaler(options ...GradScalerOption) (*GradScaler, error) {
	object, err := core.Make(option.List(options), nil, abi.NewScaler)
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
	var scaled abi.Handle
	err := core.Lend([]*wick.Tensor{loss}, func(handles []abi.Handle) (err error) {
		scaled, err = s.native().Scale(handles[0])
		return err
	})
	return core.Wrap(scaled, err)
}

// Unscale divides the gradients by the scale. Call it before gradient clipping. Otherwise Step
// calls it for you.
func (s *GradScaler) Unscale(optimizer *Optimizer) error {
	return s.native().Unscale(optimizer.native())
}

// Step steps the optimizer, unless one of its gradients is infinite or NaN.
func (s *GradScaler) Step(optimizer *Optimizer) error {
	return s.native().StepScaled(optimizer.native())
}

// Update lowers the scale if a step was skipped, and raises it after enough steps without overflow.
// Call it after all optimizers have stepped.
func (s *GradScaler) Update() error { return s.native().UpdateScale() }

// State synchronises with the device, and returns the scale and the growth tracker.
func (s *GradScaler) State() (GradScalerState, error) {
	scale, tracker, err := s.native().ScalerState()
	return GradScalerState{scale, tracker}, err
}

// SetState restores what State returned.
func (s *GradScaler) SetState(state GradScalerState) error {
	return s.native().SetScalerState(state.Scale, state.GrowthTracker)
}

// Free releases the scaler immediately.
func (s *GradScaler) Free() { s.native().Free() }

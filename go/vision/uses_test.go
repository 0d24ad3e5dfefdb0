package vision_test

import (
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/vision"
)

// The models library must end its uses of tensors in the core's list, and not in a copy of its own.
func TestATensorIsNoLongerInUseAfterATransform(t *testing.T) {
	model := struct{ Image *wick.Tensor }{wick.Ones(wick.Shape{1, 2, 2})}
	expect.OK(t, wick.Scope(func() error {
		expect.OK(t, vision.HFlip(model.Image).Err())
		return nn.ToType(&model, wick.Float64)
	}))
}

package nn

import (
	"reflect"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// Sequential runs layers in order, and names them "0", "1" and so on. They may be custom layers. A
// built-in layer that has weights is fused with a built-in activation that follows it.
type Sequential struct {
	layers []Layer
	// The same layers, with each run of built-in ones as one native sequence.
	steps []Layer
}

// asBuiltin recognises built-in layers by their package. Methods are not enough, because a user's
// struct that embeds a built-in layer has its methods too.
func asBuiltin(value any) (builtin, bool) {
	layer, embeds := value.(interface{ native() builtin })
	v := reflect.Indirect(reflect.ValueOf(value))
	if !embeds || !v.IsValid() || v.Type().PkgPath() != builtinType.PkgPath() {
		return builtin{}, false
	}
	return layer.native(), true
}

// NewSequential returns a [Sequential] of the layers.
func NewSequential(layers ...Layer) *Sequential {
	s := &Sequential{layers: slices.Clone(layers)}
	var run []*abi.Object
	endRun := func() {
		if len(run) > 0 {
			s.steps = append(s.steps, newBuiltin("Sequential", nil, run))
		}
		run = nil
	}
	for i, layer := range layers {
		if b, ok := asBuiltin(layer); ok && b.err == nil {
			run = append(run, b.object)
			continue
		}
		endRun()
		v := reflect.ValueOf(layer)
		if !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil() {
			layer = builtin{err: abi.Fail(wick.ErrValue, "Sequential: layer %d is nil", i)}
		}
		s.steps = append(s.steps, layer)
	}
	endRun()
	return s
}

// Layers returns the layers, in order.
func (s *Sequential) Layers() []Layer { return slices.Clone(s.layers) }

// Forward applies each layer in turn, under [wick.Tidy].
func (s *Sequential) Forward(x *wick.Tensor) *wick.Tensor {
	return wick.Tidy(func() *wick.Tensor {
		y := x.Share()
		for _, step := range s.steps {
			y = wick.Tidy(func() *wick.Tensor { return step.Forward(y.Must()) })
		}
		return y
	})
}

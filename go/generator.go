package wick

import "example.com/wick/internal/abi"

// Generator is a random number generator. A nil *Generator is the default generator.
type Generator struct {
	object *abi.Object
	err    error
}

// GeneratorState is the complete state of a [Generator].
type GeneratorState struct{ Seed, Offset uint64 }

// NewGenerator returns an independent generator, for [WithGenerator].
func NewGenerator(seed uint64) *Generator {
	object, err := abi.GeneratorNew(seed)
	return &Generator{object, err}
}

// ManualSeed seeds the default generator, which each process otherwise seeds at random.
func ManualSeed(seed uint64) {
	// This fails only without a library, which the first random op then reports.
	_ = (*Generator)(nil).SetState(GeneratorState{Seed: seed})
}

func (g *Generator) native() (*abi.Object, error) {
	if g == nil {
		return nil, nil
	}
	if g.object == nil && g.err == nil {
		return nil, abi.Fail(ErrValue, "a Generator must come from NewGenerator")
	}
	return g.object, g.err
}

// State returns the generator's seed and offset.
func (g *Generator) State() (state GeneratorState, err error) {
	object, err := g.native()
	if err == nil {
		state.Seed, state.Offset, err = abi.GeneratorGetState(object)
	}
	return state, err
}

// SetState restores a state that [Generator.State] returned.
func (g *Generator) SetState(state GeneratorState) error {
	object, err := g.native()
	if err != nil {
		return err
	}
	return abi.GeneratorSetState(object, state.Seed, state.Offset)
}

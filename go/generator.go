package wick

import "example.com/wick/internal/abi"

// Generator is a stream of random numbers. A nil one is the default stream.
type Generator struct {
	object *abi.Object
	err    error
}

// GeneratorState is all that a [Generator] remembers.
type GeneratorState struct{ Seed, Offset uint64 }

// NewGenerator returns a stream of its own, for [WithGenerator].
func NewGenerator(seed uint64) *Generator {
	object, err := abi.NewGenerator(seed)
	return &Generator{object, err}
}

// ManualSeed restarts the default stream, which each process otherwise seeds at random.
func ManualSeed(seed uint64) {
	// The default generator is always there.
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

// State returns where the stream stands.
func (g *Generator) State() (state GeneratorState, err error) {
	object, err := g.native()
	if err == nil {
		state.Seed, state.Offset, err = object.GeneratorState()
	}
	return state, err
}

// SetState moves the stream to where [Generator.State] found it.
func (g *Generator) SetState(state GeneratorState) error {
	object, err := g.native()
	if err != nil {
		return err
	}
	return object.SetGeneratorState(state.Seed, state.Offset)
}

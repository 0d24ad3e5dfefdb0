// Package cartpole is the task that the examples dqn and ppo learn: to balance a pole on a cart.
package cartpole

import (
	"math"
	"math/rand/v2"
)

const (
	// Observations is the length of what [State.Observe] returns.
	Observations = 4
	// Actions is the number of actions: 0 pushes to the left, and 1 to the right.
	Actions = 2
	// Longest is the number of steps after which an episode is won.
	Longest = 200
)

// State is a pole that stands on a cart. Each step pushes the cart to the left or the right.
type State struct{ position, speed, angle, spin float64 }

// New returns a pole that is nearly upright and at rest.
func New(random *rand.Rand) State {
	jitter := func() float64 { return (random.Float64() - 0.5) / 10 }
	return State{jitter(), jitter(), jitter(), jitter()}
}

// Push returns the state a fiftieth of a second later.
func (c State) Push(action int) State {
	const (
		gravity, force, tick = 9.8, 10.0, 0.02
		poleMass, totalMass  = 0.1, 1.1
		halfLength           = 0.5
	)
	sin, cos := math.Sincos(c.angle)
	thrust := (force*float64(2*action-1) + poleMass*halfLength*c.spin*c.spin*sin) / totalMass
	turning := (gravity*sin - cos*thrust) / (halfLength * (4.0/3 - poleMass*cos*cos/totalMass))
	moving := thrust - poleMass*halfLength*turning*cos/totalMass
	return State{
		position: c.position + tick*c.speed,
		speed:    c.speed + tick*moving,
		angle:    c.angle + tick*c.spin,
		spin:     c.spin + tick*turning,
	}
}

// Failed reports whether the cart has left its track, or the pole leans by over 12 degrees.
func (c State) Failed() bool {
	return math.Abs(c.position) > 2.4 || math.Abs(c.angle) > 12*math.Pi/180
}

// Observe returns the state, scaled so that each number matters about equally.
func (c State) Observe() []float32 {
	return []float32{float32(c.position), float32(c.speed), float32(10 * c.angle), float32(c.spin)}
}

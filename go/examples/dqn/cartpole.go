package main

import (
	"math"
	"math/rand/v2"
)

const (
	observations = 4
	actions      = 2
	// An episode that lasts this long is won.
	longest = 200
)

// cartPole is a pole that stands on a cart. Each step pushes the cart to the left or the right.
type cartPole struct{ position, speed, angle, spin float64 }

func newCartPole(random *rand.Rand) cartPole {
	jitter := func() float64 { return (random.Float64() - 0.5) / 10 }
	return cartPole{jitter(), jitter(), jitter(), jitter()}
}

// push returns the state a fiftieth of a second later.
func (c cartPole) push(action int) cartPole {
	const (
		gravity, force, tick = 9.8, 10.0, 0.02
		poleMass, totalMass  = 0.1, 1.1
		halfLength           = 0.5
	)
	sin, cos := math.Sincos(c.angle)
	thrust := (force*float64(2*action-1) + poleMass*halfLength*c.spin*c.spin*sin) / totalMass
	turning := (gravity*sin - cos*thrust) / (halfLength * (4.0/3 - poleMass*cos*cos/totalMass))
	moving := thrust - poleMass*halfLength*turning*cos/totalMass
	return cartPole{
		position: c.position + tick*c.speed,
		speed:    c.speed + tick*moving,
		angle:    c.angle + tick*c.spin,
		spin:     c.spin + tick*turning,
	}
}

// failed reports whether the cart has left its track, or the pole leans by over 12 degrees.
func (c cartPole) failed() bool {
	return math.Abs(c.position) > 2.4 || math.Abs(c.angle) > 12*math.Pi/180
}

// observe returns the state, scaled so that each number matters about equally.
func (c cartPole) observe() []float32 {
	return []float32{float32(c.position), float32(c.speed), float32(10 * c.angle), float32(c.spin)}
}

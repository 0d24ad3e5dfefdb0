// Command gp fits a Gaussian process to noisy samples of a sine. L-BFGS finds the kernel's
// parameters by maximising the marginal likelihood, whose gradient passes through a Cholesky
// decomposition.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"

	"example.com/wick"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// process has a squared exponential kernel. It learns the logarithms of its parameters, which keeps
// them positive.
type process struct {
	LogLength, LogSignal, LogNoise *wick.Tensor
}

func newProcess() *process {
	zero := func() *wick.Tensor {
		return wick.Zeros(wick.Shape{}, wick.WithDType(wick.Float64), wick.WithRequiresGrad(true))
	}
	return &process{LogLength: zero(), LogSignal: zero(), LogNoise: zero()}
}

// kernel is the covariance of the function at each point of a with that at each point of b.
func (p *process) kernel(a, b *wick.Tensor) *wick.Tensor {
	distance := a.Unsqueeze(1).Sub(b).Div(p.LogLength.Exp())
	return p.LogSignal.Mul(2).Sub(distance.Square().Div(2)).Exp()
}

// factor is the Cholesky factor of the covariance of the samples at x.
func (p *process) factor(x *wick.Tensor) *wick.Tensor {
	// The floor keeps the matrix definite when the line search tries almost no noise.
	noise := wick.OnesLike(x).Mul(p.LogNoise.Mul(2).Exp().Add(1e-6))
	return p.kernel(x, x).Add(noise.Diag()).Cholesky()
}

// loss is the negative logarithm of the marginal likelihood, for each sample and up to a constant.
func (p *process) loss(x, y *wick.Tensor) *wick.Tensor {
	factor := p.factor(x)
	whitened := factor.SolveTriangular(y.Unsqueeze(1), false)
	return whitened.Square().Mean().Div(2).Add(factor.Diagonal().Log().Mean())
}

func (p *process) fit(x, y *wick.Tensor) error {
	optimizer, err := optim.NewLBFGS(nn.Parameters(p),
		optim.WithMaxIter(100), optim.WithLineSearchFn(optim.LineSearchStrongWolfe))
	if err != nil {
		return err
	}
	_, err = optimizer.StepWith(func() (*wick.Tensor, error) {
		loss := p.loss(x, y)
		return loss, errors.Join(optimizer.ZeroGrad(), loss.Backward())
	})
	return err
}

// predict returns the mean and the standard deviation of the function at points, given the samples.
func (p *process) predict(x, y, points *wick.Tensor) (mean, deviation *wick.Tensor) {
	factor := p.factor(x)
	cross := factor.SolveTriangular(p.kernel(x, points), false)
	mean = factor.SolveTriangular(y.Unsqueeze(1), false).Squeeze().MatMul(cross)
	explained := cross.Square().Sum(wick.WithDim(0))
	return mean, p.LogSignal.Mul(2).Exp().Sub(explained).Sqrt()
}

// samples returns points in [0, 10), and their sines with normal noise.
func samples(count int, noise float64) (x, y *wick.Tensor) {
	x = wick.Rand(wick.Shape{count}, wick.WithDType(wick.Float64)).Mul(10)
	return x, x.Sin().Add(wick.RandNLike(x).Mul(noise))
}

func run() error {
	x, y := samples(200, 0.1)
	p := newProcess()
	if err := p.fit(x, y); err != nil {
		return err
	}
	noise, err := wick.Item[float64](p.LogNoise.Exp())
	if err != nil {
		return err
	}
	fmt.Printf("noise %.3f\n", noise)

	// The last points lie beyond the samples, so they are uncertain.
	points := wick.Linspace(1, 13, 7, wick.WithDType(wick.Float64))
	mean, deviation := p.predict(x, y, points)
	rows, err := wick.Values[float64](wick.Stack([]*wick.Tensor{points, mean, deviation}).T())
	for i := 0; i < len(rows); i += 3 {
		at := rows[i]
		fmt.Printf(
			"sin(%2.0f) = %5.2f, predicted %5.2f ± %.2f\n",
			at,
			math.Sin(at),
			rows[i+1],
			rows[i+2],
		)
	}
	return err
}

func main() {
	wick.ManualSeed(0)
	if err := wick.Scope(run); err != nil {
		log.Fatal(err)
	}
}

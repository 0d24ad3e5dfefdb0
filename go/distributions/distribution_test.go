package distributions_test

import (
	"math"
	"testing"

	"example.com/wick"
	"example.com/wick/distributions"
	"example.com/wick/internal/expect"
)

func vector(values ...float32) *wick.Tensor { return wick.FromValues(values) }

func expectNear(t *testing.T, x *wick.Tensor, want ...float64) {
	t.Helper()
	got, err := wick.Values[float64](x)
	expect.OK(t, err)
	expect.Same(t, len(got), len(want))
	for i := range min(len(got), len(want)) {
		if !(math.Abs(got[i]-want[i]) < 1e-5) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestEachConstructorPassesItsParametersInOrder(t *testing.T) {
	loc, matrix := vector(1), wick.FromValues([][]float32{{4}})
	for name, c := range map[string]struct {
		made           *distributions.Distribution
		mean, variance float64
	}{
		"Normal":      {distributions.NewNormal(1, 2), 1, 4},
		"LogNormal":   {distributions.NewLogNormal(-0.5, 1), 1, math.E - 1},
		"StudentT":    {distributions.NewStudentT(4, 1, 3), 1, 18},
		"covariance":  {distributions.NewMultivariateNormal(loc, matrix), 1, 4},
		"precision":   {distributions.NewMultivariateNormalFromPrecision(loc, matrix), 1, 0.25},
		"factor":      {distributions.NewMultivariateNormalFromScaleTril(loc, matrix), 1, 16},
		"Uniform":     {distributions.NewUniform(1, 7), 4, 3},
		"Exponential": {distributions.NewExponential(2), 0.5, 0.25},
		"Gamma":       {distributions.NewGamma(6, 2), 3, 1.5},
		"Beta":        {distributions.NewBeta(2, 3), 0.4, 0.04},
		"Dirichlet":   {distributions.NewDirichlet(vector(2, 3)), 0.4, 0.04},
		"Bernoulli":   {distributions.NewBernoulli(0.2), 0.2, 0.16},
		"logits":      {distributions.NewBernoulliFromLogits(0), 0.5, 0.25},
		"Poisson":     {distributions.NewPoisson(3), 3, 3},
	} {
		t.Run(name, func(t *testing.T) {
			expectNear(t, c.made.Mean().Flatten().Select(0, 0), c.mean)
			expectNear(t, c.made.Variance().Flatten().Select(0, 0), c.variance)
		})
	}
	expectNear(t, distributions.NewCategorical(vector(1, 3)).Probs(), 0.25, 0.75)
	expectNear(t, distributions.NewCategoricalFromLogits(vector(0, 0)).Probs(), 0.5, 0.5)
}

func TestEachMethodReachesItsFormula(t *testing.T) {
	d := distributions.NewExponential(vector(1, 2))
	expectNear(t, d.LogProb(1), -1, math.Ln2-2)
	expectNear(t, d.CDF(math.Ln2), 0.5, 0.75)
	expectNear(t, d.ICDF(vector(0.5, 0.75)), math.Ln2, math.Ln2)
	expectNear(t, d.Entropy(), 1, 1-math.Ln2)
	expectNear(t, d.Mode(), 0, 0)
	expectNear(t, d.StdDev(), 1, 0.5)
	expectNear(t, distributions.NewBernoulli(0.75).Logits(), math.Log(3))
	normal := distributions.NewMultivariateNormal(vector(0), wick.FromValues([][]float32{{4}}))
	expectNear(t, normal.ScaleTril(), 2)
	expectNear(t, normal.CovarianceMatrix(), 4)
	expectNear(t, normal.PrecisionMatrix(), 0.25)
}

func TestSamplesHaveTheirShapeAndFollowTheirGenerator(t *testing.T) {
	d := distributions.NewDirichlet(wick.Ones(wick.Shape{2, 3}))
	expect.Same(t, d.BatchShape(), wick.Shape{2})
	expect.Same(t, d.EventShape(), wick.Shape{3})
	expect.Same(t, d.Sample().Shape(), wick.Shape{2, 3})
	expect.Same(t, d.Sample(distributions.WithSampleShape(5, 4)).Shape(), wick.Shape{5, 4, 2, 3})
	draw := func() []float64 {
		return expect.Must(wick.Values[float64](d.Sample(wick.WithGenerator(wick.NewGenerator(1)))))
	}
	expect.Same(t, draw(), draw())
	expect.Same(t, d.HasRSample(), true)
	expect.Same(t, distributions.NewPoisson(1).HasRSample(), false)
}

func TestOneDistributionServesManyStepsAndLeavesNoHandles(t *testing.T) {
	loc := wick.Zeros(wick.Shape{2}, wick.WithRequiresGrad(true))
	d := distributions.NewNormal(loc, 1)
	handles := func() int { return expect.Must(wick.ReadMemoryStats(wick.CPU)).LiveHandles }
	before := handles()
	for range 100 {
		expect.OK(t, wick.Scope(func() error {
			own := distributions.NewNormal(wick.Zeros(wick.Shape{2}), 1)
			draws := d.RSample(distributions.WithSampleShape(3))
			return draws.Sum().Add(distributions.KLDivergence(d, own).Sum()).Backward()
		}))
	}
	if after := handles(); after > before {
		t.Errorf("the live handles went from %d to %d", before, after)
	}
	expectNear(t, loc.Grad(), 300, 300)
	expect.Same(t, d.Sample().RequiresGrad(), false)
}

func TestErrorsTravelDownTheChain(t *testing.T) {
	bad := distributions.NewNormal(0, -1)
	expect.Fails(t, bad.Err(), wick.ErrValue, "Normal: scale must be positive")
	expect.Fails(t, bad.Sample().Sum().Err(), wick.ErrValue, "distribution_test.go")
	expect.OK(t, distributions.NewNormal(0, -1, distributions.WithValidateArgs(false)).Err())
	failed := distributions.NewPoisson(vector(1, 2).Add(vector(1, 2, 3)))
	expect.Fails(t, failed.LogProb(1).Err(), wick.ErrShape, "add")
	expect.Fails(t, distributions.NewPoisson(nil).Err(), wick.ErrValue, "rate")
	expect.Fails(t, distributions.NewPoisson(1).LogProb(nil).Err(), wick.ErrValue, "value")
	expect.Fails(t, distributions.NewPoisson(1).RSample().Err(), wick.ErrValue, "is discrete")
	expect.Fails(t, distributions.KLDivergence(bad, nil).Err(), wick.ErrValue, "NewNormal")

	var outlived *distributions.Distribution
	err := wick.Scope(func() error {
		outlived = distributions.NewPoisson(vector(1))
		outlived.LogProb(-1)
		return nil
	})
	expect.Fails(t, err, wick.ErrValue, "a value of Poisson must be a whole number")
	expect.Fails(t, outlived.Mean().Err(), wick.ErrFreed, "end of its Scope")
	err = wick.Scope(func() error {
		bad.BatchShape()
		return nil
	})
	expect.Fails(t, err, wick.ErrValue, "scale must be positive")
}

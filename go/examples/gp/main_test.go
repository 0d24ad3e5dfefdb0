package main

import (
	"math"
	"testing"

	"example.com/wick"
)

func number(t *testing.T, x *wick.Tensor) float64 {
	t.Helper()
	value, err := wick.Item[float64](x)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestFindsTheNoiseAndTheSine(t *testing.T) {
	wick.ManualSeed(0)
	for _, noise := range []float64{0.02, 0.2} {
		x, y := samples(200, noise)
		p := newProcess()
		if err := p.fit(x, y); err != nil {
			t.Fatal(err)
		}
		// A deviation of 200 samples has a standard error of 5%.
		if found := number(t, p.LogNoise.Exp()); math.Abs(found/noise-1) > 0.2 {
			t.Errorf("the noise is %v, and was found to be %v", noise, found)
		}

		points := wick.Linspace(1, 9, 50, wick.WithDType(wick.Float64))
		mean, deviation := p.predict(x, y, points)
		if worst := number(t, mean.Sub(points.Sin()).Abs().Div(deviation).Max()); !(worst < 4) {
			t.Errorf("a prediction is off by %v deviations", worst)
		}
		if widest := number(t, deviation.Max()); !(widest < noise/2) {
			t.Errorf("among the samples, the deviation reaches %v", widest)
		}
		if _, far := p.predict(x, y, points.Add(20)); !(number(t, far.Min()) > 0.5) {
			t.Errorf("far from the samples, the deviations are only %v", far)
		}
	}
}

func TestRuns(t *testing.T) {
	if err := wick.Scope(run); err != nil {
		t.Fatal(err)
	}
}

package wick_test

import (
	"fmt"
	"math"
	"testing"

	"example.com/wick"
)

// The spectrogram of one second of a tone of 1,000 Hz, sampled at 16 kHz.
func ExampleTensor_STFT() {
	tone := wick.Arange(0, 16000, 1).Mul(2 * math.Pi * 1000 / 16000).Sin()
	spectra := tone.STFT(400, wick.WithHopLength(160), wick.WithWindow(wick.HannWindow(400)))
	power := spectra.Abs().Square()
	hertz := wick.RFFTFreq(400, wick.WithD(1.0/16000))
	fmt.Println(power.Shape(), hertz.Take(power.Sum(wick.WithDim(1)).ArgMax()))
	// Output: [201 101] tensor(1000.)
}

func TestTheGradientOfASpectrumsEnergyFollowsParseval(t *testing.T) {
	x := wick.RandN(wick.Shape{3, 17}, wick.WithRequiresGrad(true))
	energy := x.FFT(wick.WithNorm(wick.FftNormOrtho)).Abs().Square().Sum()
	if err := energy.Backward(); err != nil {
		t.Fatal(err)
	}
	worst, err := wick.Item[float32](x.Grad().Sub(x.Mul(2)).Abs().Max())
	if err != nil || !(worst < 1e-4) {
		t.Errorf("the gradient is %v away from twice the signal, with the error %v", worst, err)
	}
}

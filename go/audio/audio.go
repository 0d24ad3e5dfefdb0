// Package audio reads WAV and FLAC files, and changes their sample rate.
package audio

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
)

var core = wick.Internal(bridge.Key{})

// Sound is the content of an audio file.
type Sound struct {
	// Samples is float32 [channels, frames], on the CPU. Full scale is 1.
	Samples *wick.Tensor
	// SampleRate is the number of frames in a second.
	SampleRate int
}

func newSound(samples abi.Handle, sampleRate int, err error) (Sound, error) {
	return Sound{core.Wrap(samples, err), sampleRate}, err
}

// ReadAudio reads a WAV or FLAC file. A truncated or corrupt file is an error.
func ReadAudio(path string) (Sound, error) {
	return newSound(abi.ReadAudio(path))
}

// DecodeAudio is like [ReadAudio], but reads a file's bytes from memory.
func DecodeAudio(file []byte) (Sound, error) {
	return newSound(abi.DecodeAudio(file))
}

// Resample changes the sample rate of floats of [..., frames]. It has no gradient. As with any op,
// an error is carried by the returned tensor.
func Resample(samples *wick.Tensor, origFreq, newFreq int) *wick.Tensor {
	var result abi.Handle
	err := core.Lend([]*wick.Tensor{samples}, func(h []abi.Handle) (err error) {
		result, err = abi.ResampleAudio(h[0], origFreq, newFreq)
		return err
	})
	return core.Wrap(result, err)
}

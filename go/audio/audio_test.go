package audio_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/audio"
	"example.com/wick/internal/expect"
)

// wav holds two frames of 16-bit stereo at 8,000 Hz.
const wav = "RIFF\x2c\x00\x00\x00WAVE" +
	"fmt \x10\x00\x00\x00\x01\x00\x02\x00\x40\x1f\x00\x00\x00\x7d\x00\x00\x04\x00\x10\x00" +
	"data\x08\x00\x00\x00\x00\x40\x00\x80\x00\x20\x00\x00"

func Example() {
	sound, err := audio.DecodeAudio([]byte(wav))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sound.Samples.Shape(), sound.SampleRate)
	fmt.Println(audio.Resample(sound.Samples, sound.SampleRate, 16000).Shape())
	// Output:
	// [2 2] 8000
	// [2 4]
}

func TestEachChannelOfAFileIsARow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.wav")
	expect.OK(t, os.WriteFile(path, []byte(wav), 0o600))
	expect.Values(t, expect.Must(audio.ReadAudio(path)).Samples, 0.5, 0.25, -1, 0)
}

func TestErrorsNameTheirCause(t *testing.T) {
	expect.Fails(t, expect.Err(audio.ReadAudio("missing.wav")), wick.ErrIO, "missing.wav")
	expect.Fails(t, expect.Err(audio.DecodeAudio(nil)), wick.ErrFormat, "is empty")
	cut, err := audio.DecodeAudio([]byte(wav[:len(wav)-1]))
	expect.Fails(t, err, wick.ErrFormat, "cut off")
	expect.Fails(t, audio.Resample(cut.Samples, 1, 2).Err(), wick.ErrFormat, "cut off")
	sound := expect.Must(audio.DecodeAudio([]byte(wav)))
	expect.Fails(t, audio.Resample(sound.Samples, 8000, 0).Err(), wick.ErrValue, "to 0 Hz")
}

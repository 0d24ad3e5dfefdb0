package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/audio"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Transcriber recognises speech with Whisper, in sound of any rate and length. It is also a model,
// with its transformer's parameters. Any number of goroutines may transcribe at once.
type Transcriber struct {
	nn.Native
	textTask `wick:"-"`
}

// Transcript is what was said in a sound.
type Transcript struct {
	// Text is the segments' texts, joined. As in transformers, each usually starts with a space.
	Text string
	// Language is the code of the language that was given or detected, such as "de".
	Language string
	Segments []Segment
}

// Segment is a timed part of a [Transcript].
type Segment struct {
	// Start and End count seconds from the start of the sound.
	Start, End float64
	Text       string
}

// TranscriberFromPretrained loads a model in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithFS].
func TranscriberFromPretrained(
	name string,
	options ...TranscriberFromPretrainedOption,
) (*Transcriber, error) {
	t, err := loadTextTask(abi.TranscriberFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	return &Transcriber{adopt(t.object), t}, nil
}

// WithLanguage names the spoken language by its code, such as "de". By default it is detected in
// the first 30 seconds.
func WithLanguage(code string) option.ModelsWithLanguage {
	return option.New[option.ModelsWithLanguage]("language", code)
}

// WithTranslate makes the transcript English, whatever is spoken.
func WithTranslate(translate bool) option.ModelsWithTranslate {
	return option.New[option.ModelsWithTranslate]("translate", translate)
}

// Transcribe returns what is said in a sound, whose channels are averaged. It applies no dropout,
// even in training mode, and stops once ctx is done.
//
// Options: [WithLanguage], [WithTranslate], [WithNumBeams], [wick.WithThreads].
func (t *Transcriber) Transcribe(
	ctx context.Context,
	sound audio.Sound,
	options ...TranscribeOption,
) (Transcript, error) {
	return inferWith(ctx, option.List(options), func(arguments abi.Arguments) (Transcript, error) {
		return t.transcribe(sound, arguments)
	})
}

// TranscribeFile is like [Transcriber.Transcribe], for a WAV or FLAC file.
func (t *Transcriber) TranscribeFile(
	ctx context.Context,
	path string,
	options ...TranscribeOption,
) (Transcript, error) {
	// The file is read in the same turn, so that callers who wait hold no samples.
	return inferWith(ctx, option.List(options), func(arguments abi.Arguments) (Transcript, error) {
		sound, err := audio.ReadAudio(path)
		if err != nil {
			return Transcript{}, err
		}
		return t.transcribe(sound, arguments)
	})
}

func (t *Transcriber) transcribe(sound audio.Sound, arguments abi.Arguments) (Transcript, error) {
	return withHandles([]*wick.Tensor{sound.Samples}, func(h []abi.Handle) (Transcript, error) {
		text, language, timed, err := abi.TranscriberTranscribe(
			t.object, h[0], sound.SampleRate, arguments)
		segments := make([]Segment, len(timed))
		for i, segment := range timed {
			said := text[segment.TextStart:segment.TextEnd]
			segments[i] = Segment{segment.Start, segment.End, said}
		}
		return Transcript{text, language, segments}, err
	})
}

// Features returns a sound's log-mel spectrogram, [bins, frames] on the CPU, for training through
// [Transcriber.Transformer]. A sound of under 30 seconds is padded with silence.
func (t *Transcriber) Features(sound audio.Sound) *wick.Tensor {
	features := func(transcriber *abi.Object, samples abi.Handle) (abi.Handle, error) {
		return abi.TranscriberFeatures(transcriber, samples, sound.SampleRate)
	}
	return core.ApplyInTurn(features, t.object, sound.Samples)
}

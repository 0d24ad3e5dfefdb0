package models_test

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/audio"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
)

// The special tokens of the tiny Whisper. A timestamp counts steps of 0.02 seconds.
const (
	endOfSpeech = 8 + iota
	startOfSpeech
	english
	german
	translate
	transcribe
	_
	timestamp
)

// whisperFolder has a model whose window is 0.2 seconds.
func whisperFolder(t *testing.T) string {
	t.Helper()
	const config = `{"model_type": "whisper", "vocab_size": 26, "num_mel_bins": 8, "d_model": 16,
		"encoder_layers": 1, "encoder_ffn_dim": 16, "encoder_attention_heads": 2,
		"decoder_layers": 1, "decoder_ffn_dim": 32, "decoder_attention_heads": 2, "init_std": 0.2,
		"max_source_positions": 10, "max_target_positions": 16, "pad_token_id": 0,
		"eos_token_id": 8, "decoder_start_token_id": 9}`
	return tiny.With(t, tiny.Folder(t, config), map[string]string{
		"preprocessor_config.json": `{"feature_size": 8}`,
		"generation_config.json": `{"eos_token_id": 8, "no_timestamps_token_id": 14,
			"lang_to_id": {"<|en|>": 10, "<|de|>": 11},
			"task_to_id": {"translate": 12, "transcribe": 13}}`,
	})
}

// hum returns a WAV file of 0.2 seconds of a sawtooth, at 8 kHz.
func hum(t *testing.T) []byte {
	t.Helper()
	samples := make([]int16, 1600)
	for i := range samples {
		samples[i] = int16(i % 40 * 300)
	}
	var file bytes.Buffer
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + 3200), []byte("WAVEfmt "), uint32(16), []uint16{1, 1},
		[]uint32{8000, 16000}, []uint16{2, 16}, []byte("data"), uint32(3200), samples,
	} {
		expect.OK(t, binary.Write(&file, binary.LittleEndian, field))
	}
	return file.Bytes()
}

func TestATranscriberLearnsTimedSegments(t *testing.T) {
	transcriber := expect.Must(models.TranscriberFromPretrained(whisperFolder(t)))
	sound := expect.Must(audio.DecodeAudio(hum(t)))
	features := transcriber.Features(sound)
	expect.Same(t, features.Shape(), wick.Shape{8, 20})
	said := func(language, task, word int64) []int64 {
		return []int64{startOfSpeech, language, task, timestamp, word, 6, timestamp + 5,
			timestamp + 5, 3, timestamp + 10, endOfSpeech}
	}
	// German is the likelier language.
	tokens := wick.FromValues([][]int64{
		said(german, transcribe, 1), said(german, translate, 2), said(english, transcribe, 4),
	})
	network := expect.Must(transcriber.Transformer())
	fit(t, transcriber, 150, func() *wick.Tensor {
		shifted := models.WithDecoderInputIDs(tokens.Narrow(1, 0, 10))
		logits := network.Forward(features.Unsqueeze(0).Repeat(3, 1, 1), shifted).Logits
		return logits.Reshape(30, -1).CrossEntropy(tokens.Narrow(1, 1, 10).Flatten())
	})
	transcript := func(language, first string) models.Transcript {
		segments := []models.Segment{{End: 0.1, Text: first}, {Start: 0.1, End: 0.2, Text: "c"}}
		return models.Transcript{Text: first + "c", Language: language, Segments: segments}
	}
	hear := func(options ...models.TranscribeOption) models.Transcript {
		return expect.Must(transcriber.Transcribe(t.Context(), sound, options...))
	}
	expect.Same(t, hear(), transcript("de", "a é"))
	expect.Same(t, hear(models.WithNumBeams(2)), transcript("de", "a é"))
	expect.Same(t, hear(models.WithTranslate(true)), transcript("de", "b é"))
	expect.Same(t, hear(models.WithLanguage("en")), transcript("en", "d é"))

	again := expect.Must(models.TranscriberFromPretrained(saved(t, transcriber)))
	file := filepath.Join(
		tiny.With(t, t.TempDir(), map[string]string{"a.wav": string(hum(t))}),
		"a.wav",
	)
	got := expect.Must(again.TranscribeFile(t.Context(), file, models.WithLanguage("en")))
	expect.Same(t, got, transcript("en", "d é"))
}

func TestATranscriberNamesWhatItRefuses(t *testing.T) {
	transcriber := expect.Must(models.TranscriberFromPretrained(whisperFolder(t)))
	sound := expect.Must(audio.DecodeAudio(hum(t)))
	hear := func(sound audio.Sound, options ...models.TranscribeOption) error {
		return expect.Err(transcriber.Transcribe(t.Context(), sound, options...))
	}
	expect.Fails(t, hear(sound, models.WithLanguage("fr")), wick.ErrValue, "it has de, en")
	expect.Fails(t, hear(sound, models.WithNumBeams(0)), wick.ErrValue, "num_beams")
	expect.Fails(t, hear(audio.Sound{}), wick.ErrValue, "")
	expect.Fails(t, hear(audio.Sound{Samples: sound.Samples}), wick.ErrValue, "rate")
	expect.Fails(t, transcriber.Features(audio.Sound{}).Err(), wick.ErrValue, "")
	_, err := transcriber.TranscribeFile(t.Context(), filepath.Join(t.TempDir(), "absent.wav"))
	expect.Fails(t, err, wick.ErrIO, "absent.wav")
}

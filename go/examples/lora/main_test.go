package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
)

func settingsFor(t *testing.T, config, text string) settings {
	t.Helper()
	folder := tiny.With(t, t.TempDir(), map[string]string{"text.txt": text})
	return settings{
		model:  tiny.Folder(t, config),
		file:   filepath.Join(folder, "text.txt"),
		folder: filepath.Join(folder, "tuned"),
		prompt: "a",
		steps:  80,
		rate:   0.01,
	}
}

func TestTheAdapterAndTheMergedModelBothReciteTheText(t *testing.T) {
	wick.ManualSeed(0)
	s := settingsFor(t, tiny.Llama, "\ufeff"+strings.Repeat("a d c b e\r\n", 10))
	var out strings.Builder
	expect.OK(t, tune(t.Context(), s, &out))
	printed := out.String()
	if strings.Contains(printed, `Before: "a d c b"`) ||
		!strings.Contains(printed, `After: "a d c b"`) {
		t.Errorf("it printed %s", printed)
	}

	adapted := expect.Must(models.TextGeneratorFromPretrained(s.model))
	expect.OK(t, models.LoadAdapter(adapted.Model(), filepath.Join(s.folder, "adapter")))
	merged := expect.Must(models.TextGeneratorFromPretrained(filepath.Join(s.folder, "merged")))
	for _, generator := range []*models.TextGenerator{adapted, merged} {
		expect.Same(t, expect.Must(generator.Generate(t.Context(), "a")), " d c b")
	}
}

func TestWhatCannotBeTunedIsRefused(t *testing.T) {
	for complaint, s := range map[string]settings{
		"at least two tokens": settingsFor(t, tiny.Llama, "a"),
		"text.txt: ":          settingsFor(t, tiny.Llama, "caf\xe9 a b"),
		"encoder-decoder":     settingsFor(t, tiny.T5, "a b"),
	} {
		err := tune(t.Context(), s, io.Discard)
		if err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want %q", err, complaint)
		}
	}
}

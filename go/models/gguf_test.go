package models_test

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
)

func TestAConvertedFileLoadsFromAFileSystem(t *testing.T) {
	folder := saved(t, expect.Must(models.NewTransformer(`{"model_type": "llama",
		"vocab_size": 12, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1,
		"num_attention_heads": 2}`)))
	out := t.TempDir()
	blocks := models.WithQuantize(wick.BlockFormatQ4_0)
	expect.OK(t, models.ConvertToGGUF(folder, filepath.Join(out, "m.gguf"), blocks))
	file := expect.Must(models.TransformerFromPretrained("m.gguf", models.WithFS(os.DirFS(out))))
	direct := expect.Must(models.TransformerFromPretrained(folder, blocks))
	expectNear(t, floats(file.Forward(row(3, 1, 4)).Logits), direct.Forward(row(3, 1, 4)).Logits)
}

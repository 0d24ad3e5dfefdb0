package onnx_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
)

// textModel has two graphs that look up (id, 2) for each token, in a table outside their files.
// One gives those pairs, and the other their sums.
func textModel() fstest.MapFS {
	table := message(1, 4, 1, 2, 2, 1, 8, "table", 13, message(1, "location", 2, "table"), 14, 1)
	lookup := message(
		1, message(1, "table", 1, "input_ids", 2, "states", 4, "Gather"),
		5, table,
		11, message(1, "input_ids", 2, message(1, message(1, 6))),
	)
	graph := func(nodes, output string) *fstest.MapFile {
		nodes += message(12, message(1, output, 2, message(1, message(1, 1))))
		return &fstest.MapFile{Data: []byte(message(1, 8, 7, nodes, 8, message(2, 12)))}
	}
	axes, keep := message(1, "axes", 8, 1, 20, 7), message(1, "keepdims", 3, 0, 20, 2)
	sum := message(1, message(1, "states", 2, "logits", 4, "ReduceSum", 5, axes, 5, keep))
	values := []float32{0, 2, 1, 2, 2, 2, 3, 2}
	return fstest.MapFS{
		"config.json":     {Data: []byte(`{"model_type": "novel", "id2label": ["late", "early"]}`)},
		"tokenizer.json":  {Data: []byte(tiny.Tokenizer)},
		"onnx/table":      {Data: expect.Must(binary.Append(nil, binary.LittleEndian, values))},
		"onnx/model.onnx": graph(lookup, "states"),
		"onnx/sums.onnx":  graph(lookup+sum, "logits"),
	}
}

func TestATaskRunsAnONNXFileFromAFileSystem(t *testing.T) {
	files := models.WithFS(textModel())
	mean := models.WithPooling(models.PoolingMean)
	embedder := expect.Must(models.EmbedderFromPretrained(".", files, mean))
	vectors := expect.Must(embedder.Embed(t.Context(), []string{"a", "a c"}))
	expect.Same(t, vectors, [][]float32{{1, 2}, {2, 2}})
	expect.Fails(t, expect.Err(embedder.Transformer()), wick.ErrValue, "has no Transformer")
	expect.Fails(t, embedder.SavePretrained(t.TempDir()), wick.ErrValue, "has no Transformer")

	classifier := expect.Must(models.TextClassifierFromPretrained("onnx/sums.onnx", files))
	expect.Same(t, classifier.Labels(), []string{"late", "early"})
	classes := expect.Must(classifier.Classify(t.Context(), []string{"c c", "a"}))
	expect.Same(t, []string{classes[0][0].Label, classes[1][0].Label}, classifier.Labels())
}

func TestATaskFindsAnONNXFileInAPinnedSnapshotWithNoHome(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("HOME", "")
	t.Setenv("HF_HUB_CACHE", cache)
	snapshot := filepath.Join(cache, "models--org--net", "snapshots", strings.Repeat("c", 40))
	expect.OK(t, os.CopyFS(snapshot, textModel()))
	expect.Same(t, filepath.Clean(expect.Must(models.Find("org/net"))), snapshot)
	classifier := expect.Must(models.TextClassifierFromPretrained("org/net/onnx/sums.onnx"))
	expect.Values(t, classifier.Forward([]string{"a c"}), 4, 4)
}

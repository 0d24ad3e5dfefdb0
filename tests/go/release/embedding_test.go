// `make release-check` runs this beside the tour, on each platform.
package tour

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick/models"
)

// The folder has all-MiniLM-L6-v2, and what transformers computes with it. Its accent checks that
// paths are UTF-8 on Windows too.
const modelFolder = "../../modèle"

func TestEmbedding(t *testing.T) {
	var expected struct {
		Texts   []string
		Vectors [][]float64
	}
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(modelFolder, "expected.json"))), &expected))

	embedder := must(models.EmbedderFromPretrained(modelFolder))
	vectors := must(embedder.Embed(t.Context(), expected.Texts))
	same(t, len(vectors), len(expected.Texts))
	largest := 0.0
	for i, vector := range vectors {
		same(t, len(vector), 384)
		for j, value := range vector {
			largest = max(largest, math.Abs(float64(value)-expected.Vectors[i][j]))
		}
	}
	t.Logf("the largest difference from transformers is %.1e", largest)
	same(t, largest <= 1e-4, true)
}

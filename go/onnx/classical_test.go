package onnx_test

import (
	"encoding/binary"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/onnx"
)

// classifier takes the strings "green" and "red", and labels them "go" and "stop".
func classifier() []byte {
	words := func(name, a, b string) string { return message(1, name, 9, a, 9, b, 20, 8) }
	floats := func(name string, values ...float32) string {
		packed := expect.Must(binary.Append(nil, binary.LittleEndian, values))
		return message(1, name, 7, string(packed), 20, 6)
	}
	const domain = "ai.onnx.ml"
	classes := words("classlabels_strings", "stop", "go")
	strings := message(1, message(1, 8))
	maps := message(4, message(1, message(5, message(1, 8, 2, message(1, message(1, 1))))))
	graph := message(
		1, message(1, "colour", 2, "hot", 4, "OneHotEncoder", 7, domain,
			5, words("cats_strings", "green", "red")),
		1, message(1, "hot", 2, "label", 2, "scores", 4, "LinearClassifier", 7, domain,
			5, classes, 5, floats("coefficients", 0, 1, 1, 0), 5, floats("intercepts", 0.5, 0)),
		1, message(1, "scores", 2, "map", 4, "ZipMap", 7, domain, 5, classes),
		11, message(1, "colour", 2, strings),
		12, message(1, "label", 2, strings),
		12, message(1, "map", 2, maps),
	)
	return []byte(message(1, 8, 7, graph, 8, message(2, 18), 8, message(1, domain, 2, 1)))
}

func TestAClassifierTakesAndGivesIndicesOfLabels(t *testing.T) {
	model := expect.Must(onnx.LoadBytes(classifier()))
	expect.Same(t, model.Inputs()[0].Labels, []string{"green", "red"})
	for _, output := range model.Outputs() {
		expect.Same(t, output.Labels, []string{"stop", "go"})
	}
	colours := map[string]*wick.Tensor{"colour": wick.FromValues([]int64{1, 0, -1})}
	outputs := expect.Must(model.Run(t.Context(), colours))
	expect.Values(t, outputs["label"], 0, 1, 0)
	expect.Values(t, outputs["map"], 1.5, 0, 0.5, 1, 0.5, 0)
}

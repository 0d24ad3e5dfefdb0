package distributions_test

import (
	"fmt"

	"example.com/wick"
	"example.com/wick/distributions"
)

func ExampleDistribution_LogProb() {
	policy := distributions.NewCategorical(wick.FromValues([][]float32{{1, 3}, {1, 1}}))
	actions := wick.FromValues([]int{1, 0})
	probabilities, err := wick.Values[float64](policy.LogProb(actions).Exp())
	fmt.Printf("%.2f %v\n", probabilities, err)
	// Output: [0.75 0.50] <nil>
}

func ExampleKLDivergence() {
	posterior := distributions.NewNormal(wick.FromValues([]float32{0, 1, 2}), 1)
	prior := distributions.NewNormal(0, 1)
	fmt.Println(wick.Values[float64](distributions.KLDivergence(posterior, prior)))
	// Output: [0 0.5 2] <nil>
}

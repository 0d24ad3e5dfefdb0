package nn_test

import (
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func TestALenientLoadReportsWhatItLeftOut(t *testing.T) {
	type net struct{ Body, Head *nn.Linear }
	source := &net{nn.NewLinear(1, 1), nn.NewLinear(1, 1)}
	target := &net{nn.NewLinear(1, 1), nn.NewLinear(1, 1)}
	expect.OK(t, source.Body.Weight().SetValues(8))
	expect.OK(t, target.Body.Weight().SetValues(0))
	path := filepath.Join(t.TempDir(), "w")
	expect.OK(t, nn.Save(source, path, wick.WithMetadata(map[string]string{"epoch": "3"})))

	rename := wick.WithRename(map[string]string{"head": "old"})
	expect.Fails(t, nn.Load(target, path, rename), wick.ErrValue, `"head.weight", "head.bias"`)
	expect.Values(t, target.Body.Weight(), 0)

	var result nn.LoadResult
	var metadata map[string]string
	expect.OK(t, nn.Load(target, path, rename, nn.WithStrict(false), nn.WithResultInto(&result),
		wick.WithMetadataInto(&metadata)))
	expect.Values(t, target.Body.Weight(), 8)
	expect.Same(t, result, nn.LoadResult{
		MissingKeys:    []string{"head.weight", "head.bias"},
		UnexpectedKeys: []string{"old.weight", "old.bias"},
	})
	expect.Same(t, metadata, map[string]string{"epoch": "3"})
}

package wick_test

import (
	"slices"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestTheLibraryDescribesItself(t *testing.T) {
	targets := []string{"avx512", "avx2", "neon", "portable"}
	expect.Same(t, slices.Contains(targets, expect.Must(wick.CPUTarget())), true)
	expect.Same(t, expect.Must(wick.Devices())[0], wick.CPU)
	expect.Same(t, expect.Must(wick.PromoteTypes(wick.Uint8, wick.Int8)), wick.Int16)

	_, on := wick.AutocastDType(wick.CPU)
	expect.Same(t, on, false)
	expect.OK(t, wick.Autocast(wick.CPU, func() error {
		dtype, on := wick.AutocastDType(wick.CPU)
		expect.Same(t, []any{dtype, on}, []any{wick.BFloat16, true})
		return nil
	}))
}

func TestAViewSaysWhereItLies(t *testing.T) {
	x := wick.Eye(3, 3)
	row := x.Index(2)
	expect.Same(t, row.StorageOffset(), 6)
	expect.Same(t,
		[]bool{row.IsAliasOf(x), row.IsSame(x), x.Share().IsSame(x), x.Clone().IsAliasOf(x)},
		[]bool{true, false, true, false})
	expect.Same(t, row.IsReadOnly(), false)
}

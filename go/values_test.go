package wick_test

import (
	"math"
	"reflect"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestEveryDTypeGoesThereAndBack(t *testing.T) {
	expect.Same(t, len(wick.DTypes()), 13)
	for _, dtype := range wick.DTypes() {
		x := wick.Eye(2, 3, wick.WithDType(dtype)).T()
		nested := expect.Must(x.Nested())
		expect.Same(t, reflect.TypeOf(nested), dtype.NestedType(2))
		expect.Same(t, expect.Must(wick.DTypeOf(nested)), dtype)
		expect.Same(t, expect.Must(wick.ParseDType(dtype.String())), dtype)
		expect.Values(t, wick.FromValues(nested), 1, 0, 0, 1, 0, 0)
		misaligned := append([]byte{0}, expect.Must(x.Bytes())...)[1:]
		expect.Same(t, len(misaligned), x.NBytes())
		expect.Values(t, wick.FromBytes(misaligned, x.Shape(), dtype), 1, 0, 0, 1, 0, 0)
	}
	expect.Same(t, wick.Convert[wick.Half](1.5), wick.Half{Bits: 0x3e00})
	expect.Same(t, wick.BHalf{Bits: 0xc000}.String(), "-2")
	expect.Same(t, wick.IsScalarKind(reflect.Uint16), false)
	expect.Fails(t, expect.Err(wick.DTypeFromCode(12)), wick.ErrDType, "12 is not")
}

func TestNestedData(t *testing.T) {
	type celsius float32
	expect.Same(t, expect.Must(wick.ShapeOf([2][]celsius{{1}, {2}})), wick.Shape{2, 1})
	expect.Values(t, wick.FromValues([]any{[2]celsius{1, 2}, []celsius{3, 4}}), 1, 2, 3, 4)
	expect.Same(t, wick.FromValues([][]bool{}).Shape(), wick.Shape{0, 0})
	expect.Same(t, expect.Must(wick.FromValues(7).Nested()), any(int64(7)))
	expect.Same(t, expect.Must(wick.Empty(wick.Shape{2, 0}).Nested()), any([][]float32{{}, {}}))
	expect.Same(
		t,
		wick.FromValues(1, wick.Float64CPU, wick.WithRequiresGrad(true)).RequiresGrad(),
		true,
	)

	expect.Fails(t, wick.FromValues([][]int{{1, 2}, {3}}).Err(), wick.ErrShape, "ragged")
	expect.Fails(t, wick.FromValues([]any{1, 2.5}).Err(), wick.ErrDType, "mixes")
	expect.Fails(t, wick.FromValues(nil).Err(), wick.ErrDType, "nil")
	expect.Fails(t, wick.CheckShape([]int{1}, wick.Shape{2}), wick.ErrShape, "[2]")
	expect.Fails(t, wick.FromSlice([]int{1}, wick.Shape{2}).Err(), wick.ErrShape, "1 values")
	endless := []any{nil}
	endless[0] = endless
	expect.Fails(t, wick.FromValues(endless).Err(), wick.ErrShape, "nested")
}

func TestSetValuesIsAllOrNothing(t *testing.T) {
	x := wick.Empty(wick.Shape{4}, wick.Int64CPU)
	expect.OK(t, x.SetValues(math.MaxInt64, [1]float32{2.9}, []any{true, uint16(4)}))
	expect.Fails(t, x.SetValues(9, 9, 9, 9, 9), wick.ErrShape, "5 values")
	expect.Fails(t, x.SetValues(9, 9, 9, "9"), wick.ErrDType, "string is not a number")
	expect.Fails(t, x.SetValues(9, 9, 9, nil), wick.ErrDType, "nil")
	expect.Fails(t, x.SetValues(9, 9, 9, uint64(math.MaxUint64)), wick.ErrValue, "overflows")
	expect.Same(t, expect.Must(wick.Values[int](x)), []int{math.MaxInt64, 2, 1, 4})
}

func TestDataIsLentWithoutACopy(t *testing.T) {
	x := wick.Zeros(wick.Shape{2, 2})
	row := x.Index(1)
	expect.OK(t, wick.WriteData(row, func(values []float32) error {
		row.Free()
		values[0] = 5
		return nil
	}))
	expect.Values(t, x, 0, 0, 5, 0)
	expect.Values(t, wick.FromDLPack(expect.Must(x.T().ToDLPack())), 0, 5, 0, 0)
	expect.Fails(
		t,
		wick.ReadData(x.T(), func([]float32) error { return nil }),
		wick.ErrShape,
		"contiguous",
	)
	expect.Fails(t, wick.ReadData(x, func([]int) error { return nil }), wick.ErrDType, "not int64")
	huge := x.Index(0, 0).Expand(1<<30, 1<<30)
	expect.Fails(t, expect.Err(wick.Values[float32](huge)), wick.ErrMemory, "out of memory")
}

func TestDevicesAnswerTruthfully(t *testing.T) {
	expect.Fails(t, wick.Ones(nil).To(wick.CUDA(-1)).Err(), wick.ErrDevice, "not the code")
	if _, err := wick.DefaultGPU(); err != nil {
		expect.Same(t, wick.CUDAIfAvailable(), wick.CPU)
		expect.Fails(
			t,
			wick.Ones(nil, wick.Float32CUDA).Err(),
			wick.ErrDevice,
			"cuda:0 is not available",
		)
	}
}

func TestItemNeedsOneElement(t *testing.T) {
	_, err := wick.Item[float32](wick.Eye(2, 2))
	expect.Fails(t, err, wick.ErrShape, "must have one element, but it is [2 2]")
}

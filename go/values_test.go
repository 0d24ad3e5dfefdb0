package wick_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestEveryDTypeGoesThereAndBack(t *testing.T) {
	expect.Same(t, len(wick.DTypes()), 16)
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
	expect.Same(t, wick.IsScalarKind(reflect.Uintptr), false)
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

func TestAValueThatDoesNotFitNeverLeavesATensor(t *testing.T) {
	of := func(value any) *wick.Tensor { return wick.FromValues(value) }
	for name, err := range map[string]error{
		"300 as uint8":       expect.Err(wick.Values[uint8](of([]int{1, 300}))),
		"-1 as uint8":        expect.Err(wick.Item[uint8](of(int8(-1)))),
		"128 as int8":        expect.Err(wick.Item[int8](of(uint8(128)))),
		"2^31 as int32":      expect.Err(wick.Item[int32](of(1 << 31))),
		"2^63 as int":        expect.Err(wick.Item[int](of(float32(1 << 63)))),
		"NaN as int":         expect.Err(wick.Values[int](of([]float64{1, math.NaN(), 2}))),
		"-Inf as int16":      expect.Err(wick.Item[int16](of(math.Inf(-1)))),
		"1e39 as float32":    expect.Err(wick.Item[float32](of(1e39))),
		"70000 as Half":      expect.Err(wick.Item[wick.Half](of(70000))),
		"1+2i as float64":    expect.Err(wick.Item[float64](of(1 + 2i))),
		"1e39i as complex64": expect.Err(wick.Item[complex64](of(1e39i))),
	} {
		t.Run(name, func(t *testing.T) { expect.Fails(t, err, wick.ErrValue, "does not fit") })
	}
	into := []uint8{7, 7}
	expect.Fails(t, wick.CopyValues(into, of([]int{1, 300})), wick.ErrValue, "300")
	expect.Same(t, into, []uint8{7, 7})

	expect.Same(t, expect.Must(wick.Values[uint8](of([]float64{-0.9, 255.9}))), []uint8{0, 255})
	expect.Same(t, expect.Must(wick.Item[float32](of(0.1))), 0.1)
	expect.Same(t, expect.Must(wick.Item[float32](of(math.Inf(1)))), float32(math.Inf(1)))
	expect.Same(t, expect.Must(wick.Item[float64](of(2+0i))), 2)
	expect.Same(t, expect.Must(wick.Item[uint8](of(300).ToType(wick.Uint8))), 300-256)
	expect.Same(t, wick.Convert[uint8](300), 300-256)
}

func TestAValueThatDoesNotFitNeverEntersATensor(t *testing.T) {
	for _, bad := range []struct {
		value any
		dtype wick.DType
	}{
		{300, wick.Uint8},
		{-1, wick.Uint8},
		{1 << 40, wick.Int32},
		{float64(1 << 63), wick.Int64},
		{-1e30, wick.Int64},
		{math.NaN(), wick.Int64},
		{math.Inf(1), wick.Int8},
		{1 + 2i, wick.Int64},
		{1 + 2i, wick.Float32},
		{1e39, wick.Float32},
		{70000, wick.Float16},
	} {
		t.Run(fmt.Sprint(bad), func(t *testing.T) {
			dtype := wick.WithDType(bad.dtype)
			expect.Fails(t, wick.FromValues(bad.value, dtype).Err(), wick.ErrValue, "does not fit")
			x := wick.Ones(wick.Shape{2}, dtype)
			expect.Fails(t, x.SetValues(2, bad.value), wick.ErrValue, "does not fit")
			expect.Fails(t, x.Index(0).SetValues(bad.value), wick.ErrValue, "does not fit")
			expect.Values(t, x, 1, 1)
		})
	}
	expect.Fails(
		t,
		wick.FromBytes([]byte{2}, nil, wick.Bool).Err(),
		wick.ErrValue,
		"2 does not fit",
	)
	narrowed := wick.FromSlice([]int{1, 300}, wick.Shape{2}, wick.WithDType(wick.Int8))
	expect.Fails(t, narrowed.Err(), wick.ErrValue, "300 does not fit in int8")
	expect.Fails(t, wick.Ones(nil).Add(uint(1<<63)).Err(), wick.ErrValue, "overflows int64")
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
	hollow := wick.Empty(wick.Shape{1 << 50, 0})
	expect.Fails(t, expect.Err(hollow.Nested()), wick.ErrMemory, "out of memory")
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

package wick

import (
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

func fromMemory(
	data unsafe.Pointer,
	count int,
	dtype DType,
	shape Shape,
	options []option.Setting,
) *Tensor {
	t := opEmpty.one(append([]option.Setting{option.Set("dtype", dtype)}, options...), shape)
	if t.failure != nil {
		return t
	}
	if err := t.write(data, count, dtype); err != nil {
		t.Free()
		return Failed(err)
	}
	return t
}

func (t *Tensor) write(data unsafe.Pointer, count int, dtype DType) error {
	return t.do(
		func(handle abi.Handle) error { return abi.TensorWrite(handle, data, count, dtype.Code()) },
	)
}

func (t *Tensor) read(data unsafe.Pointer, count int, dtype DType) error {
	return t.do(
		func(handle abi.Handle) error { return abi.TensorRead(handle, data, count, dtype.Code()) },
	)
}

func address[T any](values []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(values)) }

// FromSlice returns a tensor with a copy of values, in row-major order. Its dtype matches T. If an
// option selects another dtype, the values are converted as by [Values].
//
// Options: [WithDType], [WithDevice], [WithRequiresGrad].
func FromSlice[T Element](values []T, shape Shape, options ...FromSliceOption) *Tensor {
	return fromMemory(
		address(values),
		len(values),
		dtypeOfElement[T](),
		shape,
		option.List(options),
	)
}

// FromValues returns a tensor with a copy of a number, or of nested slices and arrays of one
// numeric type. Its dtype matches that type, so float64 values give a float64 tensor. If an option
// selects another dtype, the values are converted as by [Values].
func FromValues(data any, options ...FromSliceOption) *Tensor {
	flat, shape, dtype, err := flatten(data)
	if err != nil {
		return Failed(err)
	}
	return fromMemory(flat.UnsafePointer(), flat.Len(), dtype, shape, option.List(options))
}

// FromBytes is the inverse of [Tensor.Bytes].
//
// Options: [WithDevice], [WithRequiresGrad].
func FromBytes(bytes []byte, shape Shape, dtype DType, options ...FromBytesOption) *Tensor {
	count, err := dtype.Count(len(bytes))
	if err != nil {
		return Failed(err)
	}
	// The bytes are copied because a slice from the middle of a file may be misaligned.
	aligned := reflect.MakeSlice(dtype.NestedType(1), count, count).UnsafePointer()
	copy(unsafe.Slice((*byte)(aligned), len(bytes)), bytes)
	// A byte other than 0 or 1 would make a Go bool that equals neither true nor false.
	if dtype == Bool && len(bytes) > 0 && slices.Max(bytes) > 1 {
		return Failed(failToFit("FromBytes", slices.Max(bytes), Bool))
	}
	return fromMemory(aligned, count, dtype, shape, option.List(options))
}

// checkRoom tries a large allocation in native memory first, because Go cannot recover from running
// out of memory, and an expanded tensor can be of any size.
func checkRoom(shape Shape, dtype DType) error {
	if bytes, err := shape.Bytes(dtype); err == nil && bytes <= 1<<30 {
		return nil
	}
	trial, err := Empty(shape, WithDType(dtype)).Result()
	trial.Free()
	return err
}

// readNew returns the elements in a new slice of the dtype's Go type.
func (t *Tensor) readNew(count int, dtype DType) (reflect.Value, error) {
	if err := checkRoom(Shape{count}, dtype); err != nil {
		return reflect.Value{}, err
	}
	flat := reflect.MakeSlice(dtype.NestedType(1), count, count)
	return flat, t.read(flat.UnsafePointer(), count, dtype)
}

// Values returns the elements in row-major order, converted to T. Fractions are truncated or
// rounded, but a value outside the range of T, a NaN for an integer, or an imaginary part for a
// real number is an error. To wrap values around, cast with [Tensor.ToType] first.
func Values[T Element](t *Tensor) ([]T, error) {
	var info abi.CTensorInfo
	if err := t.describe(&info); err != nil {
		return nil, err
	}
	flat, err := t.readNew(info.Numel, dtypeOfElement[T]())
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(flat.UnsafePointer()), info.Numel), nil
}

// CopyValues is like [Values], but fills the caller's slice, whose length must equal the number of
// elements.
func CopyValues[T Element](into []T, t *Tensor) error {
	return t.read(address(into), len(into), dtypeOfElement[T]())
}

// Item returns the only element, converted as by [Values].
func Item[T Element](t *Tensor) (T, error) {
	var item [1]T
	err := CopyValues(item[:], t)
	if errors.Is(err, ErrShape) && t.Err() == nil {
		err = abi.Fail(ErrShape, "Item: the tensor must have one element, but it is %v", t.Shape())
	}
	return item[0], err
}

// Nested returns the elements as slices of slices of the dtype's Go type, or as one number if the
// tensor has no dimensions.
func (t *Tensor) Nested() (any, error) {
	var info abi.CTensorInfo
	if err := t.describe(&info); err != nil {
		return nil, err
	}
	shape := shapeOf(&info)
	// Each inner slice takes three words, even if it has no elements.
	for depth := 1; depth < len(shape); depth++ {
		if err := checkRoom(append(shape[:depth:depth], 3), Int64); err != nil {
			return nil, err
		}
	}
	flat, err := t.readNew(info.Numel, DType(info.DType))
	if err != nil {
		return nil, err
	}
	return nest(flat, shape, DType(info.DType)).Interface(), nil
}

// Bytes returns a copy of the elements in row-major order, as they lie in memory.
func (t *Tensor) Bytes() ([]byte, error) {
	var info abi.CTensorInfo
	if err := t.describe(&info); err != nil {
		return nil, err
	}
	flat, err := t.readNew(info.Numel, DType(info.DType))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(flat.UnsafePointer()), info.Numel*DType(info.DType).Size()), nil
}

func eachNumber(v reflect.Value, depth int, visit func(abi.Value) error) error {
	if v = concrete(v); !isList(v) {
		number, failure := numberOf(v)
		if failure != nil {
			return failure
		}
		return visit(number)
	}
	if depth > maxRank {
		return abi.Fail(ErrShape, "the lists are nested more than %d deep", maxRank)
	}
	for i := range v.Len() {
		if err := eachNumber(v.Index(i), depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func failToFit(call string, number any, dtype DType) error {
	return abi.Fail(ErrValue, "%s: the number %v does not fit in %v", call, number, dtype)
}

// SetValues sets the elements, in row-major order, from any mix of numbers, slices and arrays,
// which it converts as [Values] does. On an error the tensor is unchanged. Autograd does not record
// the write, so it works on a parameter.
func (t *Tensor) SetValues(values ...any) error {
	var info abi.CTensorInfo
	if err := t.describe(&info); err != nil {
		return err
	}
	if len(values) == 1 {
		if flat, _, dtype, err := flatten(values[0]); err == nil {
			return t.write(flat.UnsafePointer(), flat.Len(), dtype)
		}
	}
	// A float64 cannot hold every int64, so the numbers are collected in the widest type of the
	// tensor's own kind.
	var integers []int64
	var others []complex128
	err := eachNumber(reflect.ValueOf(values), 0, func(number abi.Value) error {
		switch {
		case DType(info.DType) > Int64:
			others = append(others, complex(number.Real, number.Imag))
		case number.Kind == abi.ValueInt:
			integers = append(integers, number.Integer)
		case number.Imag == 0 && number.Real >= -(1<<63) && number.Real < 1<<63:
			integers = append(integers, int64(number.Real))
		case number.Kind == abi.ValueComplex:
			return failToFit("SetValues", complex(number.Real, number.Imag), DType(info.DType))
		default:
			return failToFit("SetValues", number.Real, DType(info.DType))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case integers != nil:
		return t.write(address(integers), len(integers), Int64)
	}
	return t.write(address(others), len(others), Complex128)
}

// ReadData calls use with the tensor's own memory, which it must neither change nor keep. The
// tensor must be contiguous, on the CPU, and of T's dtype.
func ReadData[T Element](t *Tensor, use func([]T) error) error { return access(t, false, use) }

// WriteData is like [ReadData], but use may modify the elements. It increments the version counter
// that autograd checks. From then on, the CPU never caches packed copies of weights in this memory.
func WriteData[T Element](t *Tensor, use func([]T) error) error { return access(t, true, use) }

func access[T Element](t *Tensor, forWriting bool, use func([]T) error) error {
	// A private view keeps the memory alive, even if t is freed meanwhile.
	held := t.Detach()
	defer held.Free()
	var info abi.CTensorInfo
	switch err := held.describe(&info); {
	case err != nil:
		return err
	case DType(info.DType) != dtypeOfElement[T]():
		return abi.Fail(
			ErrDType,
			"the tensor is %v, not %v",
			DType(info.DType),
			dtypeOfElement[T](),
		)
	case info.IsContiguous == 0:
		return abi.Fail(ErrShape, "the tensor is not contiguous: call Contiguous first")
	case info.Device != CPU.Code():
		return abi.Fail(ErrDevice, "the tensor is not on the CPU")
	}
	return held.do(func(handle abi.Handle) error {
		data, err := abi.TensorData(handle, forWriting)
		if err != nil {
			return err
		}
		return use(unsafe.Slice((*T)(data.Pointer()), info.Numel))
	})
}

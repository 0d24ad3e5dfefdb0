package wick

import (
	"reflect"
	"slices"
	"strconv"

	"example.com/wick/internal/abi"
)

// DType is the type of a tensor's elements. Its values are PyTorch's codes.
type DType int

// The dtypes.
const (
	Uint8      DType = 0
	Int8       DType = 1
	Int16      DType = 2
	Int32      DType = 3
	Int64      DType = 4
	Float16    DType = 5
	Float32    DType = 6
	Float64    DType = 7
	Complex32  DType = 8
	Complex64  DType = 9
	Complex128 DType = 10
	Bool       DType = 11
	BFloat16   DType = 15
	Uint16     DType = 27
	Uint32     DType = 28
	Uint64     DType = 29
)

// Element is a Go type with the same memory layout as one of the dtypes. An int maps to int64.
type Element interface {
	bool | uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | int |
		float32 | float64 | complex64 | complex128 | Half | BHalf | ComplexHalf
}

var dtypes = [...]struct {
	name   string
	goType reflect.Type
}{
	Uint8:      {"uint8", reflect.TypeFor[uint8]()},
	Int8:       {"int8", reflect.TypeFor[int8]()},
	Int16:      {"int16", reflect.TypeFor[int16]()},
	Int32:      {"int32", reflect.TypeFor[int32]()},
	Int64:      {"int64", reflect.TypeFor[int64]()},
	Float16:    {"float16", reflect.TypeFor[Half]()},
	Float32:    {"float32", reflect.TypeFor[float32]()},
	Float64:    {"float64", reflect.TypeFor[float64]()},
	Complex32:  {"complex32", reflect.TypeFor[ComplexHalf]()},
	Complex64:  {"complex64", reflect.TypeFor[complex64]()},
	Complex128: {"complex128", reflect.TypeFor[complex128]()},
	Bool:       {"bool", reflect.TypeFor[bool]()},
	BFloat16:   {"bfloat16", reflect.TypeFor[BHalf]()},
	Uint16:     {"uint16", reflect.TypeFor[uint16]()},
	Uint32:     {"uint32", reflect.TypeFor[uint32]()},
	Uint64:     {"uint64", reflect.TypeFor[uint64]()},
}

// DTypes returns all the dtypes, in the order of their codes.
func DTypes() (all []DType) {
	for code := range DType(len(dtypes)) {
		if code.GoType() != nil {
			all = append(all, code)
		}
	}
	return all
}

// DTypeFromCode is the inverse of [DType.Code].
func DTypeFromCode(code int) (DType, error) {
	if DType(code).GoType() == nil {
		return 0, abi.Fail(ErrDType, "%d is not the code of a dtype", code)
	}
	return DType(code), nil
}

// ParseDType is the inverse of [DType.String].
func ParseDType(name string) (DType, error) {
	all := DTypes()
	if i := slices.IndexFunc(all, func(d DType) bool { return d.String() == name }); i >= 0 {
		return all[i], nil
	}
	return 0, abi.Fail(ErrDType, "%q names no dtype", name)
}

func dtypeOfKind(kind reflect.Kind) (DType, bool) {
	if kind == reflect.Int {
		return Int64, true
	}
	for code, entry := range dtypes {
		if entry.goType != nil && entry.goType.Kind() == kind && kind != reflect.Struct {
			return DType(code), true
		}
	}
	return 0, false
}

// IsScalarKind reports whether Go values of that kind are the elements of a dtype.
func IsScalarKind(kind reflect.Kind) bool {
	_, ok := dtypeOfKind(kind)
	return ok
}

// DTypeFor returns the dtype whose elements have that Go type, or its underlying type.
func DTypeFor(goType reflect.Type) (DType, error) {
	for _, half := range [...]DType{Float16, BFloat16, Complex32} {
		if goType == half.GoType() {
			return half, nil
		}
	}
	if goType != nil {
		if dtype, ok := dtypeOfKind(goType.Kind()); ok {
			return dtype, nil
		}
	}
	return 0, abi.Fail(ErrDType, "no dtype has elements of type %v", goType)
}

func dtypeOfElement[T Element]() DType {
	dtype, _ := DTypeFor(reflect.TypeFor[T]())
	return dtype
}

// Code returns PyTorch's number for the dtype.
func (d DType) Code() int { return int(d) }

// GoType returns the Go type of one element, or nil for an invalid dtype.
func (d DType) GoType() reflect.Type {
	if d < 0 || int(d) >= len(dtypes) {
		return nil
	}
	return dtypes[d].goType
}

// NestedType returns the Go type of slices of elements nested rank deep, such as [][]float32.
func (d DType) NestedType(rank int) reflect.Type {
	nested := d.GoType()
	for ; rank > 0 && nested != nil; rank-- {
		nested = reflect.SliceOf(nested)
	}
	return nested
}

// Size returns the size of one element in bytes, or 0 for an invalid dtype.
func (d DType) Size() int {
	if d.GoType() == nil {
		return 0
	}
	return int(d.GoType().Size())
}

// Count returns the number of elements in that many bytes, which must be a multiple of the element
// size.
func (d DType) Count(bytes int) (int, error) {
	if _, err := DTypeFromCode(int(d)); err != nil {
		return 0, err
	}
	if bytes < 0 || bytes%d.Size() != 0 {
		return 0, abi.Fail(ErrShape, "%d bytes are no whole number of %v elements", bytes, d)
	}
	return bytes / d.Size(), nil
}

// String returns PyTorch's name for the dtype, such as "float32".
func (d DType) String() string {
	if d.GoType() == nil {
		return "DType(" + strconv.Itoa(int(d)) + ")"
	}
	return dtypes[d].name
}

// PromoteTypes returns the result dtype of an op on a and b, by PyTorch's type promotion rules.
func PromoteTypes(a, b DType) (DType, error) {
	code, err := abi.PromoteTypes(a.Code(), b.Code())
	return DType(code), err
}

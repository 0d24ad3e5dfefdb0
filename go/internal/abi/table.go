package abi

// #include "arguments.h"
import "C"

import (
	"runtime"
	"unsafe"
)

func (o *Object) texts(call func(C.wick_handle, *C.wick_texts) *C.wick_error) ([]string, error) {
	var list C.wick_texts
	err := o.do(func(h C.wick_handle) *C.wick_error { return call(h, &list) })
	return takeTexts(list), err
}

func (o *Object) number(call func(C.wick_handle, *C.int64_t) *C.wick_error) (int, error) {
	var number C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error { return call(h, &number) })
	return int(number), err
}

func (o *Object) withColumn(name string, call func(C.wick_table, *C.char) *C.wick_error) error {
	defer runtime.KeepAlive(o)
	return withText(name, func(text *C.char) *C.wick_error { return call(o.c(), text) })
}

// ReadTable reads a CSV or TSV file.
func ReadTable(path string, arguments Arguments) (*Object, error) {
	return newNamedObject(path, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_read_table(text, arguments.c(), out)
	})
}

// ParseTable reads the bytes of a CSV or TSV file.
func ParseTable(bytes []byte, arguments Arguments) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		data := unsafe.Pointer(unsafe.SliceData(bytes))
		return C.wick_parse_table(data, C.int64_t(len(bytes)), arguments.c(), out)
	})
}

// TableRows returns the number of a table's rows.
func (o *Object) TableRows() (int, error) {
	return o.number(func(h C.wick_handle, out *C.int64_t) *C.wick_error {
		return C.wick_table_rows(h, out)
	})
}

// TableLine returns where a row starts.
func (o *Object) TableLine(row int) (int, error) {
	return o.number(func(h C.wick_handle, out *C.int64_t) *C.wick_error {
		return C.wick_table_line(h, C.int64_t(row), out)
	})
}

// TableColumns returns the names of a table's columns.
func (o *Object) TableColumns() ([]string, error) {
	return o.texts(func(h C.wick_handle, out *C.wick_texts) *C.wick_error {
		return C.wick_table_columns(h, out)
	})
}

// TableContains reports whether a table has a column.
func (o *Object) TableContains(column string) (bool, error) {
	var found C.wick_bool
	err := o.withColumn(column, func(h C.wick_table, name *C.char) *C.wick_error {
		return C.wick_table_contains(h, name, &found)
	})
	return found != 0, err
}

// TableNumbers returns a column as numbers.
func (o *Object) TableNumbers(column string) (Handle, error) {
	var values C.wick_tensor
	err := o.withColumn(column, func(h C.wick_table, name *C.char) *C.wick_error {
		return C.wick_table_numbers(h, name, &values)
	})
	return Handle(values), err
}

// TableCategories returns a column as categories.
func (o *Object) TableCategories(column string) ([]string, Handle, error) {
	var names C.wick_texts
	var codes C.wick_tensor
	err := o.withColumn(column, func(h C.wick_table, name *C.char) *C.wick_error {
		return C.wick_table_categories(h, name, &names, &codes)
	})
	return takeTexts(names), Handle(codes), err
}

// TableNotes returns sentences on the spellings that are merged in a column.
func (o *Object) TableNotes(column string) ([]string, error) {
	var list C.wick_texts
	err := o.withColumn(column, func(h C.wick_table, name *C.char) *C.wick_error {
		return C.wick_table_notes(h, name, &list)
	})
	return takeTexts(list), err
}

// TableStrings returns a column's cells.
func (o *Object) TableStrings(column string) ([]string, error) {
	var cells C.wick_texts
	err := o.withColumn(column, func(h C.wick_table, name *C.char) *C.wick_error {
		return C.wick_table_strings(h, name, &cells)
	})
	return takeTexts(cells), err
}

// FitEncoder fits an encoder to a table.
func (o *Object) FitEncoder(arguments Arguments) (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_table_encoder_fit(h, arguments.c(), out)
	})
}

// StoredEncoder reads an encoder from a state dict's metadata.
func (o *Object) StoredEncoder() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_table_encoder_from_metadata(h, out)
	})
}

// StoreEncoder writes an encoder to a state dict's metadata.
func (o *Object) StoreEncoder(state *Object) error {
	defer runtime.KeepAlive(state)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_table_encoder_metadata(h, state.c())
	})
}

// EncoderColumns returns the columns that an encoder needs.
func (o *Object) EncoderColumns() ([]string, error) {
	return o.texts(func(h C.wick_handle, out *C.wick_texts) *C.wick_error {
		return C.wick_table_encoder_columns(h, out)
	})
}

// EncoderClasses returns the classes of an encoder's target.
func (o *Object) EncoderClasses() ([]string, error) {
	return o.texts(func(h C.wick_handle, out *C.wick_texts) *C.wick_error {
		return C.wick_table_encoder_classes(h, out)
	})
}

// EncoderNotes returns the notes on the columns that fitting dropped or changed.
func (o *Object) EncoderNotes() ([]string, error) {
	return o.texts(func(h C.wick_handle, out *C.wick_texts) *C.wick_error {
		return C.wick_table_encoder_notes(h, out)
	})
}

// EncoderWidth returns the number of an encoder's features.
func (o *Object) EncoderWidth() (int, error) {
	return o.number(func(h C.wick_handle, out *C.int64_t) *C.wick_error {
		return C.wick_table_encoder_width(h, out)
	})
}

// EncoderStep selects one of an encoder's functions from a table or a tensor to a tensor.
type EncoderStep int

// The steps of an encoder.
const (
	EncodeFeatures EncoderStep = iota
	EncodePack
	EncodeUnpack
	EncodeTargets
	EncodeDecode
)

// Encode applies one of an encoder's functions to the input.
func (o *Object) Encode(step EncoderStep, input Handle) (Handle, error) {
	defer runtime.KeepAlive(o)
	return made(func(out *C.wick_handle) *C.wick_error {
		switch in := C.wick_handle(input); step {
		case EncodeFeatures:
			return C.wick_table_encoder_features(o.c(), in, out)
		case EncodePack:
			return C.wick_table_encoder_pack(o.c(), in, out)
		case EncodeUnpack:
			return C.wick_table_encoder_unpack(o.c(), in, out)
		case EncodeTargets:
			return C.wick_table_encoder_targets(o.c(), in, out)
		default:
			return C.wick_table_encoder_decode(o.c(), in, out)
		}
	})
}

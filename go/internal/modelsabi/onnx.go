package modelsabi

// #include <wick/models/onnx.h>
import "C"

import (
	"runtime"
	"unsafe"

	"example.com/wick/internal/abi"
)

func lendBytes(bytes []byte) (unsafe.Pointer, C.int64_t) {
	return unsafe.Pointer(unsafe.SliceData(bytes)), C.int64_t(len(bytes))
}

// LoadONNX reads a model from its file.
func LoadONNX(path string, arguments abi.Arguments) (*abi.Object, error) {
	var handle C.wick_handle
	err := withName(path, func(path *C.char) *C.wick_error {
		return C.wick_onnx_load(path, values(arguments), &handle)
	})
	return adopt(handle, err)
}

// LoadONNXBytes reads a model from its bytes, and those of its external files.
func LoadONNXBytes(
	model []byte,
	external map[string][]byte,
	arguments abi.Arguments,
) (*abi.Object, error) {
	var pairs []string
	for name, bytes := range external {
		pairs = append(pairs, name, unsafe.String(unsafe.SliceData(bytes), len(bytes)))
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var handle C.wick_handle
	bytes, count := lendBytes(model)
	files := lendStrings(pairs, &pinner)
	err := check(C.wick_onnx_load_bytes(bytes, count, files, values(arguments), &handle))
	return adopt(handle, err)
}

// ONNXExternalFiles returns the files outside a model that hold its weights.
func ONNXExternalFiles(model []byte) ([]string, error) {
	var names C.wick_texts
	bytes, count := lendBytes(model)
	err := check(C.wick_onnx_external_files(bytes, count, &names))
	return takeTextList(names), err
}

// ONNXTexts returns the names of a model's inputs and outputs, and each key of its metadata,
// followed by the value.
func ONNXTexts(model *abi.Object) (inputs, outputs, metadata []string, err error) {
	var out [3]C.wick_texts
	err = onObject(model, func(h C.wick_handle) *C.wick_error {
		if failure := C.wick_onnx_inputs(h, &out[0]); failure != nil {
			return failure
		}
		if failure := C.wick_onnx_outputs(h, &out[1]); failure != nil {
			return failure
		}
		return C.wick_onnx_metadata(h, &out[2])
	})
	return takeTextList(out[0]), takeTextList(out[1]), takeTextList(out[2]), err
}

// ONNXValue is what a model declares for an input or an output.
type ONNXValue struct {
	DType     int
	HasShape  bool
	Sizes     []int64
	SizeNames []string
}

// DescribeONNX returns the declaration of the input or output with that name.
func DescribeONNX(model *abi.Object, name string) (ONNXValue, error) {
	defer runtime.KeepAlive(model)
	var (
		dtype    C.wick_dtype
		hasShape C.wick_bool
		sizes    C.wick_ints
		names    C.wick_texts
	)
	err := withName(name, func(name *C.char) *C.wick_error {
		h := C.wick_handle(model.Handle())
		return C.wick_onnx_value_info(h, name, &dtype, &hasShape, &sizes, &names)
	})
	return ONNXValue{int(dtype), hasShape != 0, takeIDs(sizes), takeTextList(names)}, err
}

// RunONNX runs a model on a state dict of inputs, and returns a state dict of outputs.
func RunONNX(model, inputs *abi.Object) (*abi.Object, error) {
	defer runtime.KeepAlive(inputs)
	var outputs C.wick_handle
	err := onObject(model, func(h C.wick_handle) *C.wick_error {
		return C.wick_onnx_run(h, C.wick_handle(inputs.Handle()), &outputs)
	})
	return adopt(outputs, err)
}

package abi

// #include "arguments.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// NewState makes an empty state dict.
func NewState() (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error { return C.wick_state_dict_new(out) })
}

// LoadState reads a file of tensors.
func LoadState(path string, arguments Arguments) (*Object, error) {
	return newNamedObject(path, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_load(text, arguments.c(), out)
	})
}

// LoadStateBytes reads the bytes of a file of tensors.
func LoadStateBytes(bytes []byte, arguments Arguments) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		data := unsafe.Pointer(unsafe.SliceData(bytes))
		return C.wick_load_bytes(data, C.int64_t(len(bytes)), arguments.c(), out)
	})
}

// SaveCheckpoint writes the parts that the arguments name.
func SaveCheckpoint(path string, parts Arguments) error {
	return withText(path, func(text *C.char) *C.wick_error {
		return C.wick_save_checkpoint(text, parts.c())
	})
}

// LoadCheckpoint restores the parts that the arguments name.
func LoadCheckpoint(path string, parts Arguments) error {
	return withText(path, func(text *C.char) *C.wick_error {
		return C.wick_load_checkpoint(text, parts.c())
	})
}

// SetEntry puts a tensor into a state dict.
func (o *Object) SetEntry(name string, tensor Handle) error {
	defer runtime.KeepAlive(o)
	return withText(
		name,
		func(text *C.char) *C.wick_error {
			return C.wick_state_dict_set(o.c(), text, C.wick_tensor(tensor))
		},
	)
}

// Entries calls visit with each name in a state dict, and a new handle to its tensor.
func (o *Object) Entries(visit func(string, Handle)) error {
	defer runtime.KeepAlive(o)
	var count C.int64_t
	err := check(C.wick_state_dict_count(o.c(), &count))
	for i := C.int64_t(0); i < count && err == nil; i++ {
		var name *C.char
		var tensor C.wick_tensor
		if err = check(C.wick_state_dict_entry(o.c(), i, &name, &tensor)); err == nil {
			visit(takeText(name), Handle(tensor))
		}
	}
	return err
}

// Save writes a state dict in the format that the extension names.
func (o *Object) Save(path string) error {
	defer runtime.KeepAlive(o)
	return withText(path, func(text *C.char) *C.wick_error { return C.wick_save(o.c(), text) })
}

// SetMetadata sets one key of a state dict's metadata.
func (o *Object) SetMetadata(key, value string) (err error) {
	defer runtime.KeepAlive(o)
	if bad := withText(key, func(keyText *C.char) *C.wick_error {
		err = withText(value, func(valueText *C.char) *C.wick_error {
			return C.wick_state_dict_set_metadata(o.c(), keyText, valueText)
		})
		return nil
	}); bad != nil {
		return bad
	}
	return err
}

// Metadata returns all of a state dict's metadata.
func (o *Object) Metadata() (map[string]string, error) {
	var pairs C.wick_texts
	err := o.do(
		func(h C.wick_handle) *C.wick_error { return C.wick_state_dict_metadata(h, &pairs) },
	)
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	for texts := takeTexts(pairs); len(texts) > 0; texts = texts[2:] {
		metadata[texts[0]] = texts[1]
	}
	return metadata, nil
}

func takeTexts(list C.wick_texts) (texts []string) {
	defer C.wick_buffer_free(unsafe.Pointer(list.items))
	for _, text := range unsafe.Slice(list.items, list.count) {
		texts = append(texts, C.GoString(text))
	}
	return texts
}

package abi

// #include "arguments.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// NewTensorDataset makes a data set of the rows of tensors.
func NewTensorDataset(tensors []Handle) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_dataset_from_tensors(lendHandles(tensors), out)
	})
}

// NewSubset makes a data set of some of the examples of this one.
func (o *Object) NewSubset(indices []int) (*Object, error) {
	list := C.wick_ints{
		(*C.int64_t)(unsafe.Pointer(unsafe.SliceData(indices))),
		C.int64_t(len(indices)),
	}
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_subset_new(h, list, out)
	})
}

func (o *Object) size() (int, error) {
	var size C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_dataset_size(h, &size) })
	return int(size), err
}

// takeIndices frees the subsets that a call has made, and returns the indices of each.
func takeIndices(subsets []C.wick_dataset) (all [][]int, err error) {
	for _, subset := range subsets {
		defer Free(Handle(subset))
	}
	for _, subset := range subsets {
		size, err := (&Object{handle: Handle(subset)}).size()
		if err != nil {
			return nil, err
		}
		var tensor C.wick_tensor
		if err := check(C.wick_subset_indices(subset, &tensor)); err != nil {
			return nil, err
		}
		defer Free(Handle(tensor))
		indices := make([]int, size)
		first := unsafe.Pointer(unsafe.SliceData(indices))
		if err := check(
			C.wick_tensor_read(tensor, first, C.int64_t(size), C.WICK_INT64),
		); err != nil {
			return nil, err
		}
		all = append(all, indices)
	}
	return all, nil
}

// RandomSplit returns the indices of each part of a data set.
func (o *Object) RandomSplit(lengths, arguments Arguments) ([][]int, error) {
	subsets := make([]C.wick_dataset, lengths.Count)
	err := o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_random_split(h, lengths.c(), arguments.c(), unsafe.SliceData(subsets))
	})
	if err != nil {
		return nil, err
	}
	return takeIndices(subsets)
}

// KFold returns the indices to train on for each fold of a data set, then those to validate on.
func (o *Object) KFold(folds int, arguments Arguments) ([][]int, error) {
	size, err := o.size()
	if err != nil {
		return nil, err
	}
	// C rejects a number of folds outside this range before it writes to the slice.
	room := max(1, min(folds, size))
	subsets := make([]C.wick_dataset, 2*room)
	err = o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_k_fold(h, C.int64_t(folds), arguments.c(), &subsets[0], &subsets[room])
	})
	if err != nil {
		return nil, err
	}
	return takeIndices(subsets)
}

// NewSampler makes a sampler by the name of its kind.
func NewSampler(kind string, arguments Arguments) (*Object, error) {
	return newNamedObject(kind, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_sampler_new(text, arguments.c(), out)
	})
}

// NewLoader makes a loader for a data set.
func (o *Object) NewLoader(arguments Arguments) (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_data_loader_new(h, arguments.c(), out)
	})
}

// Batches returns the number of batches in a loader's epoch.
func (o *Object) Batches() (int, error) {
	var count C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_data_loader_size(h, &count) })
	return int(count), err
}

// SetEpoch sets the number of a loader's next epoch.
func (o *Object) SetEpoch(number int) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_data_loader_set_epoch(h, C.int64_t(number))
	})
}

// NextEpoch returns the number of the epoch that a loader starts next.
func (o *Object) NextEpoch() (int, error) {
	return o.number(func(h C.wick_handle, number *C.int64_t) *C.wick_error {
		return C.wick_data_loader_epoch(h, number)
	})
}

// LoaderState returns a loader's state.
func (o *Object) LoaderState() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_data_loader_state_dict(h, out)
	})
}

// SetLoaderState loads a state into a loader.
func (o *Object) SetLoaderState(state *Object) error {
	defer runtime.KeepAlive(state)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_data_loader_load_state_dict(h, state.c())
	})
}

// BeginEpoch starts a loader's next epoch.
func (o *Object) BeginEpoch() (*Object, error) {
	defer runtime.KeepAlive(o)
	handle, err := made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_data_loader_begin(o.c(), out)
	})
	if err != nil {
		return nil, err
	}
	epoch := adopt(handle, true)
	epoch.KeepCallbacksOf(o)
	return epoch, nil
}

// NextBatch returns an epoch's next batch, or none at its end.
func (o *Object) NextBatch() ([]Handle, error) {
	defer runtime.KeepAlive(o)
	return madeList(
		func(out *C.wick_tensors) *C.wick_error { return C.wick_epoch_next(o.c(), out) },
	)
}

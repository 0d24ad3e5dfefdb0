// Package data splits, samples, batches and prefetches examples.
package data

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Internal is for the module's other packages. Programs cannot call it.
func Internal(bridge.Key) bridge.StatefulOf {
	return func(value any) (bridge.Stateful, bool) {
		loader, ok := value.(*Loader)
		if loader == nil {
			return bridge.Stateful{}, ok
		}
		return bridge.Stateful{Object: loader.object, Loaded: loader.endEpoch}, true
	}
}

// Batch holds the fields of one example, or of several examples stacked along a new first
// dimension.
type Batch []*wick.Tensor

// Free frees each field.
func (b Batch) Free() {
	for _, field := range b {
		field.Free()
	}
}

// Dataset is a fixed number of examples. A loader that has workers calls Get from several
// goroutines at once.
type Dataset interface {
	Len() int
	// Get returns one example. It runs in its own scope. Any random augmentation should draw from
	// generator, which depends only on the seed, the epoch and the index, and is valid only during
	// the call.
	Get(index int, generator *wick.Generator) (Batch, error)
}

// Tensors is a [Dataset] whose example i is row i of each tensor.
type Tensors []*wick.Tensor

// Len returns the number of rows. It panics if the first tensor has failed.
func (t Tensors) Len() int {
	if len(t) == 0 {
		return 0
	}
	return t[0].Size(0)
}

// Get returns views of one row.
func (t Tensors) Get(index int, _ *wick.Generator) (Batch, error) {
	return wick.TidyAll(func() []*wick.Tensor {
		example := slices.Clone(t)
		for i, field := range t {
			example[i] = field.Select(0, index)
		}
		return example
	})
}

func nativeDataset(dataset Dataset) (object *abi.Object, err error) {
	switch d := dataset.(type) {
	case nil:
		return nil, abi.Fail(wick.ErrValue, "the data set is nil")
	case Subset:
		return d.native()
	case Tensors:
		err = core.Lend(d, func(handles []abi.Handle) (err error) {
			object, err = abi.DatasetFromTensors(handles)
			return err
		})
		if err != nil || !slices.ContainsFunc(d, (*wick.Tensor).RequiresGrad) {
			return object, err
		}
		// Go holds tensors that may have hooks, so that a hook may refer to the loader.
		object.Free()
		held := slices.Clone(d)
		for i, field := range d {
			held[i] = field.Share().Keep()
		}
		dataset = held
	}
	get := func(index int, generator *wick.Generator) ([]*wick.Tensor, error) {
		return dataset.Get(index, generator)
	}
	return abi.NewCallbackDataset(dataset.Len(), core.Dataset(get))
}

// collateClosure wraps collate as a callback that runs in its own scope, like a data set's Get.
func collateClosure(collate func(examples []Batch) (Batch, error)) any {
	if collate == nil {
		return nil
	}
	callback := core.Collate(func(fields [][]*wick.Tensor) ([]*wick.Tensor, error) {
		examples := make([]Batch, len(fields))
		for i := range fields {
			examples[i] = fields[i]
		}
		return collate(examples)
	})
	return abi.Closure(callback)
}

// Loader iterates over a data set in batches, one epoch after another. It belongs to no scope, and
// only one goroutine may use it at a time. Its batches belong to the caller's scope, like any other
// new tensors.
type Loader struct {
	object  *abi.Object
	batches int
	// The epoch that Next is reading, or nil.
	epoch *abi.Object
}

// NewLoader returns a data loader, which draws its random seed once, at creation.
func NewLoader(dataset Dataset, options ...DataLoaderOption) (*Loader, error) {
	source, err := nativeDataset(dataset)
	if err != nil {
		return nil, err
	}
	defer source.Free()
	loader := &Loader{}
	loader.object, err = core.MakeFrom(abi.DataLoaderNew, source, option.List(options))
	if err != nil {
		return nil, err
	}
	loader.batches, err = abi.DataLoaderSize(loader.object)
	return loader, err
}

// Len returns the number of batches in an epoch.
func (l *Loader) Len() int { return l.batches }

func (l *Loader) endEpoch() {
	l.epoch.Free()
	l.epoch = nil
}

// Epoch returns the number of the epoch that starts next, from 0. After loading a checkpoint, it is
// the epoch during which the checkpoint was saved.
func (l *Loader) Epoch() (int, error) { return abi.DataLoaderEpoch(l.object) }

// SetEpoch abandons the current epoch, and sets the number of the next one, from 0.
func (l *Loader) SetEpoch(number int) error {
	l.endEpoch()
	return abi.DataLoaderSetEpoch(l.object, number)
}

// StateDict returns the seed and the position in the latest epoch.
func (l *Loader) StateDict() (map[string]*wick.Tensor, error) {
	return core.Tensors(abi.DataLoaderStateDict(l.object))
}

// LoadStateDict restores the result of StateDict, so that the loader resumes from that position. If
// the state dict does not match, nothing changes.
func (l *Loader) LoadStateDict(state map[string]*wick.Tensor) error {
	err := core.LoadInto(abi.DataLoaderLoadStateDict, l.object, state)
	if err == nil {
		l.endEpoch()
	}
	return err
}

// Next returns the next batch, or io.EOF at the end of an epoch, after which it starts the next
// epoch. It stops once ctx is done. After any other error, the next call retries the same batch.
func (l *Loader) Next(ctx context.Context) (batch Batch, err error) {
	err = wick.Cancellable(ctx, func() (err error) {
		if l.epoch == nil {
			if l.epoch, err = abi.DataLoaderBegin(l.object); err != nil {
				return err
			}
		}
		handles, err := abi.EpochNext(l.epoch)
		for _, handle := range handles {
			batch = append(batch, core.Wrap(handle, nil))
		}
		if err == nil && batch == nil {
			l.endEpoch()
			return errEnd
		}
		return err
	})
	switch {
	case errors.Is(err, errEnd):
		return nil, io.EOF
	case errors.Is(err, io.EOF):
		// An io.EOF from the data set must not be mistaken for the end of the epoch.
		return nil, abi.Fail(io.ErrUnexpectedEOF, "the data set failed: %v", err)
	}
	return batch, err
}

var errEnd = errors.New("the end of the epoch")

// All iterates over the batches of a new epoch, or the rest of an epoch that a checkpoint restored.
// An error, including the cancellation of ctx, is the last item.
func (l *Loader) All(ctx context.Context) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		l.endEpoch()
		defer l.endEpoch()
		for {
			batch, err := l.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

// Free releases the loader immediately, and waits until its workers have stopped.
func (l *Loader) Free() {
	l.endEpoch()
	l.object.Free()
}

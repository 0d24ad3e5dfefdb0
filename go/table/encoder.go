package table

import (
	"errors"
	"runtime"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Encoder turns tables into a network's inputs: numbers standardised, and categories one-hot. It
// never changes, so any goroutines may use it. It belongs to no scope, and ends as garbage.
type Encoder struct {
	object                  *abi.Object
	width                   int
	columns, classes, notes []string
}

// Task is what is done with a target.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
)

// WithTarget sets the column to predict.
func WithTarget(column string) option.TableWithTarget {
	return option.New[option.TableWithTarget]("target", column)
}

// WithTask sets the task. The default is to classify if the target is text, or a few whole numbers.
func WithTask(task Task) option.TableWithTask {
	return option.New[option.TableWithTask]("task", string(task))
}

// WithFeatures sets the columns to predict from. The default is all but the target, constant ones
// and identifiers.
func WithFeatures(columns ...string) option.TableWithFeatures {
	return option.New[option.TableWithFeatures]("features", slices.Clone(columns))
}

// WithIgnore leaves columns out.
func WithIgnore(columns ...string) option.TableWithIgnore {
	return option.New[option.TableWithIgnore]("ignore", slices.Clone(columns))
}

// WithCategorical makes columns categories, whatever they hold.
func WithCategorical(columns ...string) option.TableWithCategorical {
	return option.New[option.TableWithCategorical]("categorical", slices.Clone(columns))
}

// WithRows sets the int64 rows that give the means and the categories, so that others can be held
// out. The kinds of the columns, and the classes, always come from all.
func WithRows(rows *wick.Tensor) option.TableWithRows {
	return option.New[option.TableWithRows]("rows", rows)
}

func newEncoder(object *abi.Object, err error) (*Encoder, error) {
	if err != nil {
		return nil, err
	}
	e := &Encoder{object: object}
	var errs [4]error
	e.width, errs[0] = object.EncoderWidth()
	e.columns, errs[1] = object.EncoderColumns()
	e.classes, errs[2] = object.EncoderClasses()
	e.notes, errs[3] = object.EncoderNotes()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return e, nil
}

// Fit chooses a table's features, and finds their means and categories.
//
// Options: [WithTarget], [WithTask], [WithFeatures], [WithIgnore], [WithCategorical], [WithRows].
func Fit(t *Table, options ...FitOption) (*Encoder, error) {
	return newEncoder(core.Make(option.List(options), nil, t.native().FitEncoder))
}

// FromMetadata is the reverse of [Encoder.Metadata]. It takes what [wick.WithMetadataInto] gives
// for a model that the wick program has trained on a table.
func FromMetadata(metadata map[string]string) (*Encoder, error) {
	state, err := abi.NewState()
	if err != nil {
		return nil, err
	}
	defer state.Free()
	for key, value := range metadata {
		if err := state.SetMetadata(key, value); err != nil {
			return nil, err
		}
	}
	return newEncoder(state.StoredEncoder())
}

// Metadata returns all that was fitted, for [wick.WithMetadata]. Later releases will read it.
func (e *Encoder) Metadata() (map[string]string, error) {
	state, err := abi.NewState()
	if err != nil {
		return nil, err
	}
	defer state.Free()
	if err := e.object.StoreEncoder(state); err != nil {
		return nil, err
	}
	return state.Metadata()
}

// Columns returns the columns that [Encoder.Features] needs.
func (e *Encoder) Columns() []string { return slices.Clone(e.columns) }

// Classes returns the names of the classes. There are none unless the target is classified.
func (e *Encoder) Classes() []string { return slices.Clone(e.classes) }

// Notes returns a sentence for each column that [Fit] left out, cut short, or merged
// spellings in.
func (e *Encoder) Notes() []string { return slices.Clone(e.notes) }

// Width returns the number of features.
func (e *Encoder) Width() int { return e.width }

func (e *Encoder) onTable(step abi.EncoderStep, t *Table) *wick.Tensor {
	defer runtime.KeepAlive(t)
	return core.Wrap(e.object.Encode(step, t.native().Handle()))
}

func (e *Encoder) onTensor(step abi.EncoderStep, x *wick.Tensor) *wick.Tensor {
	var result abi.Handle
	err := core.Lend([]*wick.Tensor{x}, func(handles []abi.Handle) (err error) {
		result, err = e.object.Encode(step, handles[0])
		return err
	})
	return core.Wrap(result, err)
}

// Features returns float32 [rows, width]. Columns are found by name. A category that is new gives
// zeros.
func (e *Encoder) Features(t *Table) *wick.Tensor { return e.onTable(abi.EncodeFeatures, t) }

// Pack is [Encoder.Features] with one float32 for each column, which spares memory: a standardised
// number, the position of a category, infinity for a new category, or NaN for a missing cell.
func (e *Encoder) Pack(t *Table) *wick.Tensor { return e.onTable(abi.EncodePack, t) }

// Unpack returns the features of some packed rows.
func (e *Encoder) Unpack(packed *wick.Tensor) *wick.Tensor {
	return e.onTensor(abi.EncodeUnpack, packed)
}

// Targets returns classes as int64 [rows], with -1 for a missing cell, or for regression
// standardised float32 [rows, 1], with NaN.
func (e *Encoder) Targets(t *Table) *wick.Tensor { return e.onTable(abi.EncodeTargets, t) }

// Decode returns what a network's outputs mean: each class's probability, or float64 values of the
// target.
func (e *Encoder) Decode(outputs *wick.Tensor) *wick.Tensor {
	return e.onTensor(abi.EncodeDecode, outputs)
}

package table

import (
	"errors"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Encoder encodes tables as a network's inputs: it standardises numbers and one-hot encodes
// categories. It is immutable, so any number of goroutines may use it. It belongs to no scope, and
// is garbage collected.
type Encoder struct {
	object                  *abi.Object
	width                   int
	columns, classes, notes []string
}

// Task is the kind of prediction: classification or regression.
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

// WithTask sets the task. The default is classification if the target is text or has only a few
// distinct whole numbers.
func WithTask(task Task) option.TableWithTask {
	return option.New[option.TableWithTask]("task", string(task))
}

// WithFeatures sets the columns to predict from. The default is every column except the target,
// constant columns and identifiers.
func WithFeatures(columns ...string) option.TableWithFeatures {
	return option.New[option.TableWithFeatures]("features", slices.Clone(columns))
}

// WithIgnore leaves columns out.
func WithIgnore(columns ...string) option.TableWithIgnore {
	return option.New[option.TableWithIgnore]("ignore", slices.Clone(columns))
}

// WithCategorical treats columns as categorical, whatever they hold.
func WithCategorical(columns ...string) option.TableWithCategorical {
	return option.New[option.TableWithCategorical]("categorical", slices.Clone(columns))
}

// WithRows sets the int64 indices of the training rows, from which the statistics and the
// categories are fitted, so that other rows can be held out. Column types and target classes always
// come from all rows.
func WithRows(rows *wick.Tensor) option.TableWithRows {
	return option.New[option.TableWithRows]("rows", rows)
}

func newEncoder(object *abi.Object, err error) (*Encoder, error) {
	if err != nil {
		return nil, err
	}
	e := &Encoder{object: object}
	var errs [4]error
	e.width, errs[0] = abi.TableEncoderWidth(object)
	e.columns, errs[1] = abi.TableEncoderColumns(object)
	e.classes, errs[2] = abi.TableEncoderClasses(object)
	e.notes, errs[3] = abi.TableEncoderNotes(object)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return e, nil
}

// Fit chooses a table's features, and finds their means and categories.
//
// Options: [WithTarget], [WithTask], [WithFeatures], [WithIgnore], [WithCategorical], [WithRows].
func Fit(t *Table, options ...FitOption) (*Encoder, error) {
	return newEncoder(core.MakeFrom(abi.TableEncoderFit, t.native(), option.List(options)))
}

// FromMetadata is the reverse of [Encoder.Metadata]. It takes what [wick.WithMetadataInto] gives
// for a model that the wick program has trained on a table.
func FromMetadata(metadata map[string]string) (*Encoder, error) {
	state, err := abi.StateDictNew()
	if err != nil {
		return nil, err
	}
	defer state.Free()
	if err := abi.SetMetadata(state, metadata); err != nil {
		return nil, err
	}
	return newEncoder(abi.TableEncoderFromMetadata(state))
}

// Metadata serialises the fitted encoder, for [wick.WithMetadata]. Later releases will be able to
// read it.
func (e *Encoder) Metadata() (map[string]string, error) {
	state, err := abi.StateDictNew()
	if err != nil {
		return nil, err
	}
	defer state.Free()
	if err := abi.TableEncoderMetadata(e.object, state); err != nil {
		return nil, err
	}
	return abi.MetadataOf(state)
}

// Columns returns the columns that [Encoder.Features] needs.
func (e *Encoder) Columns() []string { return slices.Clone(e.columns) }

// Classes returns the names of the classes. There are none unless the target is classified.
func (e *Encoder) Classes() []string { return slices.Clone(e.classes) }

// Notes returns a note for each column that [Fit] dropped, or whose categories it truncated or
// merged.
func (e *Encoder) Notes() []string { return slices.Clone(e.notes) }

// Width returns the number of features.
func (e *Encoder) Width() int { return e.width }

// Features returns the features as float32 [rows, width]. Columns are matched by name, and an
// unseen category encodes as zeros.
func (e *Encoder) Features(t *Table) *wick.Tensor {
	return core.Wrap(abi.TableEncoderFeatures(e.object, t.native()))
}

// Pack is a compact form of [Encoder.Features], with one float32 for each column: a standardised
// number, a category's index, infinity for an unseen category, or NaN for a missing cell.
func (e *Encoder) Pack(t *Table) *wick.Tensor {
	return core.Wrap(abi.TableEncoderPack(e.object, t.native()))
}

// Unpack expands rows of the result of [Encoder.Pack] into features.
func (e *Encoder) Unpack(packed *wick.Tensor) *wick.Tensor {
	return core.Apply(abi.TableEncoderUnpack, e.object, packed)
}

// Targets returns int64 [rows] class indices, with -1 for a missing cell. For regression, it
// returns standardised float32 [rows, 1], with NaN for a missing cell.
func (e *Encoder) Targets(t *Table) *wick.Tensor {
	return core.Wrap(abi.TableEncoderTargets(e.object, t.native()))
}

// Decode converts a network's outputs to class probabilities, or to float64 values in the target's
// units.
func (e *Encoder) Decode(outputs *wick.Tensor) *wick.Tensor {
	return core.Apply(abi.TableEncoderDecode, e.object, outputs)
}

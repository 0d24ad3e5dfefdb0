// Package table reads CSV and TSV files as people save them, and turns their columns into a
// network's inputs as the wick program does.
package table

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Table is named columns of cells. It never changes, so any goroutines may use it. Names match
// whatever their case, and a column is only interpreted when it is asked for. It belongs to no
// scope, and ends with [Table.Free] or as garbage.
type Table struct {
	object  *abi.Object
	rows    int
	columns []string
}

// WithDelimiter sets what stands between cells. The default is found from the content.
func WithDelimiter(delimiter rune) option.TableWithDelimiter {
	return option.New[option.TableWithDelimiter]("delimiter", string(delimiter))
}

// WithDecimal sets the decimal mark, a point or a comma. The default is found for each column.
func WithDecimal(mark rune) option.TableWithDecimal {
	return option.New[option.TableWithDecimal]("decimal", string(mark))
}

// WithEncoding names the encoding as iconv does, such as "windows-1252" or "gbk". The default is
// UTF-8. A byte-order mark overrides it.
func WithEncoding(encoding string) option.TableWithEncoding {
	return option.New[option.TableWithEncoding]("encoding", encoding)
}

// WithHeaderLine sets the line of the columns' names, from 1. With 0 there is none, and they are
// "1", "2" and so on.
func WithHeaderLine(line int) option.TableWithHeaderLine {
	return option.New[option.TableWithHeaderLine]("header_line", line)
}

// WithSkipLines leaves out the rows that start on these lines, such as one of units or totals.
func WithSkipLines(lines ...int) option.TableWithSkipLines {
	return option.New[option.TableWithSkipLines]("skip_lines", slices.Clone(lines))
}

// WithMissing gives more texts that mean a missing cell.
func WithMissing(marks ...string) option.TableWithMissing {
	return option.New[option.TableWithMissing]("missing", slices.Clone(marks))
}

// WithPadRows takes a row that is too short to lack its last cells, where the default is an error.
func WithPadRows(pad bool) option.TableWithPadRows {
	return option.New[option.TableWithPadRows]("pad_rows", pad)
}

// Spellings is what is done with labels that differ only in case, trailing zeros or a full stop.
type Spellings string

// Such labels are one, or are kept apart.
const (
	Merge Spellings = "merge"
	Keep  Spellings = "keep"
)

// WithSpellings settles labels such as "a" and "A". The default merges a rare spelling into the
// usual one, and refuses two that are both common.
func WithSpellings(choice Spellings) option.TableWithSpellings {
	return option.New[option.TableWithSpellings]("spellings", string(choice))
}

// WithSkipEmptyRows lets an encoder that was fitted to another table pass over rows of bare
// delimiters. The default is an error, because its results would not line up with the file's rows.
func WithSkipEmptyRows(skip bool) option.TableWithSkipEmptyRows {
	return option.New[option.TableWithSkipEmptyRows]("skip_empty_rows", skip)
}

// WithAllowEmpty lets such an encoder take a row or a column in which it finds no value.
func WithAllowEmpty(allow bool) option.TableWithAllowEmpty {
	return option.New[option.TableWithAllowEmpty]("allow_empty", allow)
}

func newTable(
	options []option.Setting,
	read func(abi.Arguments) (*abi.Object, error),
) (*Table, error) {
	object, err := core.Make(options, nil, read)
	if err != nil {
		return nil, err
	}
	t := &Table{object: object}
	if t.rows, err = object.TableRows(); err != nil {
		return nil, err
	}
	if t.columns, err = object.TableColumns(); err != nil {
		return nil, err
	}
	return t, nil
}

// Read reads a CSV or TSV file, plain or gzipped. Where the file is ambiguous, the error names the
// line and the option that settles it.
//
// Options: [WithDelimiter], [WithDecimal], [WithEncoding], [WithHeaderLine], [WithSkipLines],
// [WithMissing], [WithPadRows], [WithSpellings], [WithSkipEmptyRows], [WithAllowEmpty].
func Read(path string, options ...ReadOption) (*Table, error) {
	return newTable(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.ReadTable(path, arguments)
	})
}

// Parse is [Read] from the bytes of a plain file.
func Parse(bytes []byte, options ...ReadOption) (*Table, error) {
	return newTable(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.ParseTable(bytes, arguments)
	})
}

// native is nil for a nil table, which C refuses.
func (t *Table) native() *abi.Object {
	if t == nil {
		return nil
	}
	return t.object
}

// Free ends the table now. Tensors that came from it live on.
func (t *Table) Free() { t.native().Free() }

// Rows returns the number of rows, without the header and empty ones.
func (t *Table) Rows() int { return t.rows }

// Columns returns the names of the columns.
func (t *Table) Columns() []string { return slices.Clone(t.columns) }

// Contains reports whether there is such a column.
func (t *Table) Contains(column string) bool {
	found, err := t.native().TableContains(column)
	return found && err == nil
}

// Line returns where a row starts in the file, from 1.
func (t *Table) Line(row int) (int, error) { return t.native().TableLine(row) }

// Numbers returns a column as float64 [rows], with NaN for a missing cell.
func (t *Table) Numbers(column string) *wick.Tensor {
	return core.Wrap(t.native().TableNumbers(column))
}

// Categories returns a column's labels in order, and int64 [rows] positions among them, with -1 for
// a missing cell. [WithSpellings] tells which spellings are one label.
func (t *Table) Categories(column string) (names []string, codes *wick.Tensor, err error) {
	names, handle, err := t.native().TableCategories(column)
	if err != nil {
		return nil, nil, err
	}
	return names, core.Wrap(handle, nil), nil
}

// Notes returns sentences that name the spellings which [Table.Categories] merges in a column.
func (t *Table) Notes(column string) ([]string, error) { return t.native().TableNotes(column) }

// Strings returns a column's cells, without their quotes and outer spaces.
func (t *Table) Strings(column string) ([]string, error) { return t.native().TableStrings(column) }

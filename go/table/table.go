// Package table reads CSV and TSV files, detects their layout, and encodes their columns as a
// network's inputs in the same way as the wick program.
package table

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Table holds named columns of cells. It is immutable, so any number of goroutines may use it.
// Column names are case-insensitive, and a column is parsed only when it is requested. It belongs
// to no scope, and is released by [Table.Free] or by the garbage collector.
type Table struct {
	object  *abi.Object
	rows    int
	columns []string
}

// WithDelimiter sets the delimiter between cells. By default it is detected from the content.
func WithDelimiter(delimiter rune) option.TableWithDelimiter {
	return option.New[option.TableWithDelimiter]("delimiter", string(delimiter))
}

// WithDecimal sets the decimal separator, a point or a comma. By default it is detected for each
// column.
func WithDecimal(mark rune) option.TableWithDecimal {
	return option.New[option.TableWithDecimal]("decimal", string(mark))
}

// WithEncoding names the encoding as iconv does, such as "windows-1252" or "gbk". The default is
// UTF-8. A byte-order mark overrides it.
func WithEncoding(encoding string) option.TableWithEncoding {
	return option.New[option.TableWithEncoding]("encoding", encoding)
}

// WithHeaderLine sets the line that holds the column names, from 1. 0 means no header, and names
// the columns "1", "2" and so on.
func WithHeaderLine(line int) option.TableWithHeaderLine {
	return option.New[option.TableWithHeaderLine]("header_line", line)
}

// WithSkipLines leaves out the rows that start on these lines, such as one of units or totals.
func WithSkipLines(lines ...int) option.TableWithSkipLines {
	return option.New[option.TableWithSkipLines]("skip_lines", slices.Clone(lines))
}

// WithMissing adds strings that mark a missing cell.
func WithMissing(marks ...string) option.TableWithMissing {
	return option.New[option.TableWithMissing]("missing", slices.Clone(marks))
}

// WithPadRows pads a short row with missing cells. By default, a short row is an error.
func WithPadRows(pad bool) option.TableWithPadRows {
	return option.New[option.TableWithPadRows]("pad_rows", pad)
}

// Spellings is the policy for labels that differ only in case, trailing zeros or a final full stop.
type Spellings string

// Merge treats such labels as one category, and Keep as separate ones.
const (
	Merge Spellings = "merge"
	Keep  Spellings = "keep"
)

// WithSpellings sets the policy for labels such as "a" and "A". By default, a rare spelling is
// merged into the usual one, and two common spellings of the same label are an error.
func WithSpellings(choice Spellings) option.TableWithSpellings {
	return option.New[option.TableWithSpellings]("spellings", string(choice))
}

// WithSkipEmptyRows lets an encoder that was fitted to another table skip rows that hold only
// delimiters. By default they are an error, because the encoder's results would not line up with
// the file's rows.
func WithSkipEmptyRows(skip bool) option.TableWithSkipEmptyRows {
	return option.New[option.TableWithSkipEmptyRows]("skip_empty_rows", skip)
}

// WithAllowEmpty lets an encoder that was fitted to another table accept a row or a column in which
// every cell is missing.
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
	if t.rows, err = abi.TableRows(object); err != nil {
		return nil, err
	}
	if t.columns, err = abi.TableColumns(object); err != nil {
		return nil, err
	}
	return t, nil
}

// Read reads a CSV or TSV file, plain or gzipped. If the file is ambiguous, the error names the
// line and the option that resolves the ambiguity.
//
// Options: [WithDelimiter], [WithDecimal], [WithEncoding], [WithHeaderLine], [WithSkipLines],
// [WithMissing], [WithPadRows], [WithSpellings], [WithSkipEmptyRows], [WithAllowEmpty].
func Read(path string, options ...ReadOption) (*Table, error) {
	return newTable(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.ReadTable(path, arguments)
	})
}

// Parse is like [Read], but reads an uncompressed file's bytes from memory.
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

// Free releases the table immediately. Tensors that it returned stay valid.
func (t *Table) Free() { t.native().Free() }

// Rows returns the number of rows, without the header and empty ones.
func (t *Table) Rows() int { return t.rows }

// Columns returns the names of the columns.
func (t *Table) Columns() []string { return slices.Clone(t.columns) }

// Contains reports whether there is such a column.
func (t *Table) Contains(column string) bool {
	found, err := abi.TableContains(t.native(), column)
	return found && err == nil
}

// Line returns the line of the file on which a row starts, from 1.
func (t *Table) Line(row int) (int, error) { return abi.TableLine(t.native(), row) }

// Numbers returns a column as float64 [rows], with NaN for a missing cell.
func (t *Table) Numbers(column string) *wick.Tensor {
	return core.Wrap(abi.TableNumbers(t.native(), column))
}

// Categories returns a column's category names in order, and each row's category index as int64
// [rows], with -1 for a missing cell. [WithSpellings] decides which spellings are merged.
func (t *Table) Categories(column string) (names []string, codes *wick.Tensor, err error) {
	names, handle, err := abi.TableCategories(t.native(), column)
	if err != nil {
		return nil, nil, err
	}
	return names, core.Wrap(handle, nil), nil
}

// Notes returns sentences that name the spellings which [Table.Categories] merges in a column.
func (t *Table) Notes(column string) ([]string, error) { return abi.TableNotes(t.native(), column) }

// Strings returns a column's cells, without their quotes and outer spaces.
func (t *Table) Strings(
	column string,
) ([]string, error) {
	return abi.TableStrings(t.native(), column)
}

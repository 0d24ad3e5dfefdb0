package table_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/table"
)

const fruit = "Harvest\n\nweight;colour;kind\n1,5;red;apple\n3,5; red ;pear\n1,5;green;Apple\n3,5;green;apple\n"

func Example() {
	harvest := expect.Must(table.Parse([]byte(fruit)))
	encoder := expect.Must(table.Fit(harvest, table.WithTarget("kind")))
	fmt.Println(encoder.Columns(), encoder.Classes())

	request := expect.Must(table.Parse([]byte("Weight,Colour\n4.5,RED\n")))
	fmt.Println(wick.Values[float32](encoder.Features(request)))
	// Output:
	// [colour weight] [apple pear]
	// [0 1 2] <nil>
}

func TestColumnsComeByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fruit.csv")
	expect.OK(t, os.WriteFile(path, []byte(fruit), 0o600))
	harvest := expect.Must(table.Read(path))
	expect.Same(t, harvest.Rows(), 4)
	expect.Same(t, harvest.Columns(), []string{"weight", "colour", "kind"})
	expect.Same(t, []bool{harvest.Contains("KIND"), harvest.Contains("size")}, []bool{true, false})
	expect.Same(t, expect.Must(harvest.Line(1)), 5)
	expect.Values(t, harvest.Numbers("Weight"), 1.5, 3.5, 1.5, 3.5)
	expect.Same(t, expect.Must(harvest.Strings("colour")), []string{"red", "red", "green", "green"})
	names, codes, err := harvest.Categories("colour")
	expect.OK(t, err)
	expect.Same(t, names, []string{"green", "red"})
	expect.Values(t, codes, 1, 1, 0, 0)

	expect.Fails(t, harvest.Numbers("kind").Err(), wick.ErrFormat, `line 4, column "kind"`)
	expect.Fails(t, expect.Err(harvest.Strings("size")), wick.ErrValue, `no column "size"`)
	harvest.Free()
	expect.Fails(t, harvest.Numbers("weight").Err(), wick.ErrFreed, "")
	expect.Fails(t, expect.Err(table.Fit(nil)), wick.ErrValue, "table")
}

func TestEachOptionOfReadingArrives(t *testing.T) {
	got := expect.Must(table.Parse([]byte("1.234:\xC3\xA9\nunits\n-1:a\n2\n"),
		table.WithDelimiter(':'), table.WithDecimal(','), table.WithEncoding("windows-1252"),
		table.WithHeaderLine(0), table.WithSkipLines(2), table.WithMissing("-1"),
		table.WithPadRows(true)))
	expect.Values(t, got.Numbers("1").IsNaN(), 0, 1, 0)
	expect.Values(t, got.Numbers("1").Select(0, 0), 1234)
	expect.Same(t, expect.Must(got.Strings("2")), []string{"Ã©", "a", ""})
	expect.Fails(t, expect.Err(table.Parse(nil, table.WithDelimiter('§'))), wick.ErrValue, "ASCII")
}

func TestTwoCommonSpellingsNeedAnOption(t *testing.T) {
	text := []byte("x\na\nA\na\nA\n")
	_, _, err := expect.Must(table.Parse(text)).Categories("x")
	expect.Fails(t, err, wick.ErrFormat, "the option spellings")
	names, _, err := expect.Must(table.Parse(text, table.WithSpellings(table.Keep))).Categories("x")
	expect.OK(t, err)
	expect.Same(t, names, []string{"A", "a"})
	merged := expect.Must(table.Parse(text, table.WithSpellings(table.Merge)))
	expect.Same(t, len(expect.Must(merged.Notes("x"))), 1)
}

func TestNoRowIsDroppedOrMadeFromNothingUnlessAsked(t *testing.T) {
	encoder := expect.Must(table.Fit(expect.Must(table.Parse([]byte("x,y\n1,1\n3,3\n")))))
	pack := func(options ...table.ReadOption) *wick.Tensor {
		return encoder.Pack(expect.Must(table.Parse([]byte("x,y\n1,\n,\n3,\n"), options...)))
	}
	skip := table.WithSkipEmptyRows(true)
	expect.Fails(t, pack().Err(), wick.ErrFormat, "line 3: the row is empty")
	expect.Fails(t, pack(skip).Err(), wick.ErrFormat, `"y" is empty in every row`)
	expect.Values(t, pack(skip, table.WithAllowEmpty(true)).IsNaN(), 0, 1, 0, 1)
}

func TestAStoredEncoderServesManyGoroutines(t *testing.T) {
	harvest := expect.Must(table.Parse([]byte(fruit)))
	fitted := expect.Must(table.Fit(harvest, table.WithTarget("weight"),
		table.WithTask(table.Regression), table.WithFeatures("kind", "colour"),
		table.WithIgnore("colour"), table.WithCategorical("kind"),
		table.WithRows(wick.FromValues([]int{0, 1}))))
	encoder := expect.Must(table.FromMetadata(expect.Must(fitted.Metadata())))
	expect.Same(t, encoder.Width(), 2)
	expect.Values(t, encoder.Targets(harvest), -1, 1, -1, 1)
	expect.Values(t, encoder.Decode(encoder.Targets(harvest)), 1.5, 3.5, 1.5, 3.5)

	var group sync.WaitGroup
	for range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			packed := encoder.Pack(expect.Must(table.Parse([]byte("kind\nPEAR\nplum\n"))))
			expect.Values(t, packed, 1, math.Inf(1))
			expect.Values(t, encoder.Unpack(packed), 0, 1, 0, 0)
		}()
	}
	group.Wait()
	expect.Fails(t, expect.Err(table.FromMetadata(nil)), wick.ErrFormat, "not a model of a table")
}

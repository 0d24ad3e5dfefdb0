package onnx_test

import (
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/onnx"
	"example.com/wick/optim"
)

// message writes a protocol buffer, from each field's number and its value.
func message(fields ...any) string {
	var bytes []byte
	for ; len(fields) > 0; fields = fields[2:] {
		tag := uint64(fields[0].(int) * 8)
		if text, ok := fields[1].(string); ok {
			bytes = binary.AppendUvarint(binary.AppendUvarint(bytes, tag+2), uint64(len(text)))
			bytes = append(bytes, text...)
		} else {
			bytes = binary.AppendUvarint(binary.AppendUvarint(bytes, tag), uint64(fields[1].(int)))
		}
	}
	return string(bytes)
}

var weights = expect.Must(binary.Append(nil, binary.LittleEndian, []float32{10, 20}))

// file is y = operator(x, w). With a location, w is outside it.
func file(operator, location string) []byte {
	values := message(9, string(weights))
	if location != "" {
		values = message(13, message(1, "location", 2, location), 14, 1)
	}
	shape := message(1, message(2, "batch"), 1, message(1, 2))
	graph := message(
		1, message(1, "x", 1, "w", 2, "y", 4, operator),
		5, message(1, 2, 2, 1, 8, "w")+values,
		11, message(1, "x", 2, message(1, message(1, 1, 2, shape))),
		12, message(1, "y", 2, message(1, message(1, 1))),
	)
	return []byte(message(1, 8, 7, graph, 8, message(2, 18), 14, message(1, "by", 2, "tests")))
}

func row(a, b float32) *wick.Tensor { return wick.FromValues([][]float32{{a, b}}) }

func TestAModelDescribesItselfAndRunsByName(t *testing.T) {
	model := expect.Must(onnx.LoadBytes(file("Mul", ""), onnx.WithOptimize(false)))
	shape := []onnx.Dimension{{Size: -1, Name: "batch"}, {Size: 2}}
	expect.Same(t, model.Inputs(), []onnx.ValueInfo{{Name: "x", DType: wick.Float32, Shape: shape}})
	expect.Same(t, model.Inputs()[0].String(), "float32 [batch, 2]")
	expect.Same(t, model.Outputs()[0].String(), "float32 of any shape")
	expect.Same(t, model.Metadata(), map[string]string{"by": "tests"})
	expect.Values(
		t,
		expect.Must(model.Run(t.Context(), map[string]*wick.Tensor{"x": row(1, 2)}))["y"],
		10,
		40,
	)

	_, err := model.Run(t.Context(), map[string]*wick.Tensor{"x": wick.Eye(3, 3)})
	expect.Fails(t, err, wick.ErrShape, `the input "x" must be float32 [batch, 2]`)
	model.Free()
	expect.Fails(t, expect.Err(model.Run(t.Context(), nil)), wick.ErrFreed, "")
	expect.Fails(t, expect.Err(onnx.LoadBytes(file("Odd", ""))), wick.ErrFormat, "the operator Odd")
	expect.Fails(t, expect.Err(onnx.LoadBytes(nil)), wick.ErrFormat, "it has no graph")
}

func TestExternalDataComesFromBesideTheModel(t *testing.T) {
	files := fstest.MapFS{
		"in/net.onnx":     {Data: file("Add", "net.data")},
		"in/net.data":     {Data: weights},
		"in/lost.onnx":    {Data: file("Add", "lost.data")},
		"in/up/peek.onnx": {Data: file("Add", "../net.data")},
	}
	expect.Values(t, expect.Must(onnx.LoadFS(files, "in/net.onnx")).Forward(row(1, 2)), 11, 22)
	expect.Fails(t, expect.Err(onnx.LoadFS(files, "in/lost.onnx")), fs.ErrNotExist, "lost.data")
	expect.Fails(t, expect.Err(onnx.LoadFS(files, "in/up/peek.onnx")), wick.ErrFormat, "beside it")
	expect.Fails(t, expect.Err(onnx.LoadBytes(file("Add", "net.data"))), wick.ErrIO, "net.data")

	folder := t.TempDir()
	expect.OK(t, os.CopyFS(folder, files))
	model := expect.Must(onnx.Load(filepath.Join(folder, "in/net.onnx")))
	expect.Values(t, model.Forward(row(1, 2)), 11, 22)
}

func TestAFileSystemsLinksDoNotLeadAModelToOtherFiles(t *testing.T) {
	folder, private := t.TempDir(), t.TempDir()
	expect.OK(t, os.WriteFile(filepath.Join(private, "data"), weights, 0o600))
	expect.Symlink(t, filepath.Join(private, "data"), filepath.Join(folder, "file"))
	expect.Symlink(t, private, filepath.Join(folder, "folder"))
	for _, location := range []string{"file", "./folder/data"} {
		expect.OK(t, os.WriteFile(filepath.Join(folder, "net.onnx"), file("Add", location), 0o600))
		_, err := onnx.LoadFS(os.DirFS(folder), "net.onnx")
		expect.Fails(t, err, wick.ErrFormat, "is behind a link")
	}
}

func TestLabelsDefaultsAndSequencesAreDescribed(t *testing.T) {
	floats := message(1, message(1, 1))
	graph := message(
		5, message(1, 2, 2, 8, 6, "cat", 6, "dog", 8, "pets"),
		5, message(1, 2, 2, 1, 8, "w", 9, string(weights)),
		11, message(1, "w", 2, floats),
		11, message(1, "list", 2, message(4, message(1, floats))),
		12, message(1, "pets"),
		12, message(1, "w"),
	)
	model := expect.Must(onnx.LoadBytes([]byte(message(1, 8, 7, graph, 8, message(2, 18)))))
	expect.Same(t, model.Outputs()[0].Labels, []string{"cat", "dog"})
	expect.Same(t, model.Inputs()[0].String(), "sequence of float32 of any shape")
	expect.Same(t, model.InputsWithDefaults()[0].Name, "w")
	outputs := expect.Must(model.Run(t.Context(), map[string]*wick.Tensor{"w": row(1, 2)}))
	expect.Values(t, outputs["w"], 1, 2)
}

func TestTunedWeightsAreWrittenBackToONNX(t *testing.T) {
	files := fstest.MapFS{"net.onnx": {Data: file("Mul", "net.data")}, "net.data": {Data: weights}}
	model := expect.Must(onnx.LoadFS(files, "net.onnx"))
	optimizer := expect.Must(optim.NewSGD(nn.Parameters(model), optim.WithLR(1)))
	expect.OK(t, model.Forward(row(1, 2)).Sum().Backward())
	expect.OK(t, optimizer.Step())
	path := filepath.Join(t.TempDir(), "tuned.onnx")
	expect.OK(t, model.Save(path))

	copied := expect.Must(onnx.Load(path))
	expect.Values(t, copied.Forward(row(1, 1)), 9, 18)
	expect.Fails(t, copied.Save(path), wick.ErrIO, "was loaded from it")
}

func TestItIsFineTunedSavedAndThenServed(t *testing.T) {
	type tuned struct{ Body *onnx.Model }
	model := tuned{expect.Must(onnx.LoadBytes(file("Mul", "")))}
	optimizer := expect.Must(optim.NewSGD(nn.Parameters(&model), optim.WithLR(1)))
	expect.OK(t, model.Body.Forward(row(1, 2)).Sum().Backward())
	expect.OK(t, optimizer.Step())
	path := filepath.Join(t.TempDir(), "tuned.safetensors")
	expect.OK(t, nn.Save(model.Body, path))

	served := expect.Must(onnx.LoadBytes(file("Mul", "")))
	expect.OK(t, nn.Load(served, path))
	var done sync.WaitGroup
	for i := range 8 {
		done.Add(1)
		go func() {
			defer done.Done()
			err := wick.Infer(context.Background(), func() error {
				expect.Values(t, served.Forward(row(float32(i), 1)), float64(9*i), 18)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		}()
	}
	done.Wait()
}

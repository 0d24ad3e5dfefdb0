package vision_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/expect"
	"example.com/wick/vision"
)

func ExampleResize() {
	picture := vision.FromImage(image.NewGray(image.Rect(0, 0, 640, 480)))
	small := vision.Resize(picture, []int{240})
	fmt.Println(small.Shape(), vision.CenterCrop(small, []int{224}).Shape())
	// Output: [3 240 320] [3 224 224]
}

func ExamplePreprocessing() {
	steps := vision.Preprocessing{Mode: vision.RGB, Mean: []float64{0.5}, Std: []float64{0.5}}
	fmt.Println(wick.Values[float32](steps.Apply(wick.FromValues([][][]uint8{{{0, 255}}}))))
	// Output: [-1 1 -1 1 -1 1] <nil>
}

func ramp() *wick.Tensor {
	values := make([]uint8, 3*6*8)
	for i := range values {
		values[i] = uint8(i * 7)
	}
	return wick.FromSlice(values, wick.Shape{3, 6, 8})
}

func same(a, b *wick.Tensor) bool { return expect.Must(a.Equal(b)) }

func TestFilesAgreeWithTheStandardLibrary(t *testing.T) {
	source := image.NewNRGBA(image.Rect(3, 4, 5, 5))
	source.SetNRGBA(3, 4, color.NRGBA{200, 100, 50, 0})
	source.SetNRGBA(4, 4, color.NRGBA{1, 2, 3, 255})
	var file bytes.Buffer
	expect.OK(t, png.Encode(&file, source))
	expect.Values(t, vision.FromImage(source), 200, 1, 100, 2, 50, 3)
	expect.Values(t, vision.DecodeImage(file.Bytes()), 200, 1, 100, 2, 50, 3)
	expect.Values(
		t,
		vision.DecodeImage(file.Bytes(), vision.WithMode(vision.GrayAlpha)),
		124,
		2,
		0,
		255,
	)

	decoded := expect.Must(png.Decode(bytes.NewReader(expect.Must(vision.EncodePNG(ramp())))))
	expect.Same(t, same(vision.FromImage(decoded), ramp()), true)

	file.Reset()
	expect.OK(
		t,
		jpeg.Encode(
			&file,
			&image.Gray{Pix: []uint8{90}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)},
			nil,
		),
	)
	expect.Values(
		t,
		vision.DecodeImage(file.Bytes(), vision.WithApplyEXIFOrientation(false)),
		90,
		90,
		90,
	)
	expect.Fails(
		t,
		vision.DecodeImage(file.Bytes()[:file.Len()-3]).Err(),
		wick.ErrFormat,
		"cut off",
	)
	expect.Fails(t, vision.DecodeImage(nil).Err(), wick.ErrFormat, "is empty")
	expect.Fails(t, vision.HFlip(vision.ReadImage("none.png")).Err(), wick.ErrIO, "none.png")
	expect.Fails(t, vision.FromImage(nil).Err(), wick.ErrValue, "nil")
}

func TestTransformsReachTheirNamesakes(t *testing.T) {
	x := wick.FromValues([][][]uint8{{{10, 20}, {30, 40}}})
	red := wick.FromValues([][][]uint8{{{255}}, {{0}}, {{0}}})
	always, nearest := wick.WithP(1), vision.WithInterpolation(wick.InterpolationNearest)
	expect.Values(t, vision.Resize(x, []int{1, 2}), 20, 30)
	expect.Values(t, vision.Resize(x, []int{1}, nearest), 40)
	expect.Values(t, vision.Crop(x, 1, 0, 1, 3), 30, 40, 0)
	expect.Values(t, vision.HFlip(x), 20, 10, 40, 30)
	expect.Values(t, vision.VFlip(x), 30, 40, 10, 20)
	floats := vision.ConvertImageDType(red, wick.Float32)
	expect.Values(t, vision.Normalize(floats, []float64{0, 1, 2}, []float64{2}), 0.5, -0.5, -1)
	expect.Values(t, vision.RGBToGrayscale(red, vision.WithNumOutputChannels(3)), 76, 76, 76)
	expect.Values(t, vision.AdjustBrightness(x, 2), 20, 40, 60, 80)
	expect.Values(t, vision.AdjustContrast(x, 0), 25, 25, 25, 25)
	expect.Values(t, vision.AdjustSaturation(red, 0), 76, 76, 76)
	expect.Values(t, vision.AdjustHue(red, 0.5), 0, 255, 255)
	expect.Values(t, vision.Rotate(x, 90), 20, 40, 10, 30)
	expect.Values(
		t,
		vision.Affine(x, vision.WithAngle(90), wick.WithScale(1), vision.WithShear(0, 0)),
		30,
		10,
		40,
		20,
	)
	expect.Values(t, vision.Affine(x, vision.WithTranslate(1, 0), vision.WithFill(9)), 9, 10, 9, 30)
	expect.Values(t, vision.RandomHorizontalFlip(x, always), 20, 10, 40, 30)
	expect.Values(t, vision.RandomVerticalFlip(x, always), 30, 40, 10, 20)
	expect.Values(t, vision.RandomGrayscale(red, always), 76, 76, 76)
	expect.Values(t, vision.RandomRotation(x, []float64{90, 90}), 20, 40, 10, 30)
	expect.Values(
		t,
		vision.RandomAffine(x, []float64{90, 90}, vision.WithScale(1, 1)),
		30,
		10,
		40,
		20,
	)
	expect.Values(
		t,
		vision.RandomResizedCrop(x, []int{1}, vision.WithScale(1, 1), vision.WithRatio(1, 1)),
		25,
	)
	replicate := vision.WithPaddingMode(wick.PadModeReplicate)
	padded := vision.RandomCrop(
		x,
		[]int{2, 3},
		wick.WithPadding(1, 0, 0, 0),
		replicate,
		vision.WithPadIfNeeded(true),
	)
	expect.Values(t, padded, 10, 10, 20, 30, 30, 40)
	erased := vision.RandomErasing(
		wick.Zeros(wick.Shape{1, 2, 2}),
		always,
		vision.WithScale(0.25, 0.25),
		vision.WithRatio(1, 1),
		wick.WithValue(7),
	)
	expect.Values(t, erased.Sum(), 7)
	expect.Fails(t, vision.Resize(x, []int{0}).Err(), wick.ErrValue, "resize: a size is")
	expect.Fails(t, vision.Rotate(x, 1, wick.With("p", 1)).Err(), wick.ErrValue, "p")
}

func TestPreprocessingComesFromTheConfig(t *testing.T) {
	folder := t.TempDir()
	config := `{"architecture": "resnet18", "input_size": [3, 2, 2], "crop_pct": 0.5, "std": 2, "mean": [0, 1, 2]}`
	expect.OK(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600))
	steps := expect.Must(vision.PreprocessingFromPretrained(folder))
	expect.Same(t, steps, vision.Preprocessing{
		Mode: vision.RGB, ResizeSize: []int{4}, Interpolation: wick.InterpolationBicubic,
		CropSize: []int{2, 2}, Mean: []float64{0, 1, 2}, Std: []float64{2},
	})
	sized := vision.Resize(ramp(), []int{4}, vision.WithInterpolation(wick.InterpolationBicubic))
	floats := vision.ConvertImageDType(vision.CenterCrop(sized, []int{2}), wick.Float32)
	expect.Same(t, same(steps.Apply(ramp()), vision.Normalize(floats, steps.Mean, steps.Std)), true)
	steps.Mean = make([]float64, 5)
	expect.Fails(t, steps.Apply(ramp()).Err(), wick.ErrValue, "5 numbers")
	steps.CropSize = []int{1, 2, 3}
	expect.Fails(t, steps.Apply(ramp()).Err(), wick.ErrValue, "[1 2 3]")
}

func TestImageFolderFeedsALoaderAlikeWithAnyWorkers(t *testing.T) {
	root := filepath.Clean(t.TempDir())
	for _, name := range []string{"dog/a.png", "cat/b.png", "cat/a.png"} {
		path := filepath.Join(root, name)
		expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		expect.OK(t, vision.WritePNG(ramp(), path))
	}
	folder := expect.Must(vision.NewImageFolder(root, vision.WithAllowEmpty(false)))
	expect.Same(t, folder.Classes, []string{"cat", "dog"})
	expect.Same(
		t,
		folder.Samples[2],
		vision.Sample{Path: filepath.Join(root, "dog/a.png"), Target: 1},
	)
	folder.Transform = func(x *wick.Tensor, g *wick.Generator) *wick.Tensor {
		return vision.ColorJitter(x, vision.WithBrightness(0.5), vision.WithContrast(0.5),
			vision.WithSaturation(0.5), vision.WithHue(0.1), wick.WithGenerator(g))
	}
	first := func(workers int) (data.Batch, error) {
		loader := expect.Must(data.NewLoader(folder, data.WithBatchSize(3),
			data.WithNumWorkers(workers), wick.WithGenerator(wick.NewGenerator(1))))
		defer loader.Free()
		return loader.Next(context.Background())
	}
	alone, shared := expect.Must(first(0)), expect.Must(first(2))
	expect.Values(t, alone[1], 0, 0, 1)
	expect.Same(t, same(alone[0], shared[0]), true)
	expect.Same(t, same(alone[0].Select(0, 0), alone[0].Select(0, 1)), false)

	gray := expect.Must(vision.NewImageFolder(root, vision.WithMode(vision.Gray)))
	expect.Same(t, expect.Must(gray.Get(0, nil))[0].Shape(), wick.Shape{1, 6, 8})
	gray.Transform = func(x *wick.Tensor, _ *wick.Generator) *wick.Tensor {
		return vision.RandomCrop(x, []int{7})
	}
	expect.Fails(t, expect.Err(gray.Get(2, nil)), wick.ErrShape, folder.Samples[2].Path)
	expect.OK(t, os.WriteFile(folder.Samples[1].Path, []byte("<html>"), 0o600))
	complaint := filepath.FromSlash("cat/b.png is not a PNG, JPEG or WebP")
	expect.Fails(t, expect.Err(first(2)), wick.ErrFormat, complaint)
}

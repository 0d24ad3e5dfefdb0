// Package vision reads, transforms and augments images, under torchvision's names.
//
// An image is a tensor of [channels, height, width] that holds uint8, or floats from 0 to 1. The
// transforms also take batches, on any device. A size is a height and a width. As with any op, an
// error is carried by the returned tensor.
package vision

import (
	"image"
	"image/color"
	"image/draw"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Mode selects the channels that an image is read with. Alpha is dropped, or added as opaque, to
// match.
type Mode int

// The modes. Unchanged keeps a file's own channels, except that palette and CMYK images become RGB.
const (
	Unchanged Mode = iota
	Gray
	GrayAlpha
	RGB
	RGBAlpha
)

func read(options []option.Setting, from func(abi.Arguments) (abi.Handle, error)) *wick.Tensor {
	var picture abi.Handle
	err := core.Pack(options, nil, func(arguments abi.Arguments) (err error) {
		picture, err = from(arguments)
		return err
	})
	return core.Wrap(picture, err)
}

func lend(picture *wick.Tensor, use func(abi.Handle) error) error {
	return core.Lend([]*wick.Tensor{picture}, func(h []abi.Handle) error { return use(h[0]) })
}

// ReadImage reads a PNG, JPEG or WebP file, by default upright and in RGB. A truncated or corrupt
// file is an error. An animation gives its first frame.
//
// Options: [WithMode], [WithApplyEXIFOrientation].
func ReadImage(path string, options ...ReadImageOption) *wick.Tensor {
	return read(option.List(options), func(arguments abi.Arguments) (abi.Handle, error) {
		return abi.ReadImage(path, arguments)
	})
}

// DecodeImage is like [ReadImage], but reads a file's bytes from memory.
func DecodeImage(file []byte, options ...ReadImageOption) *wick.Tensor {
	return read(option.List(options), func(arguments abi.Arguments) (abi.Handle, error) {
		return abi.DecodeImage(file, arguments)
	})
}

// FromImage copies a Go image into an RGB tensor. Alpha is dropped.
func FromImage(source image.Image) *wick.Tensor {
	if source == nil {
		return wick.Failed(abi.Fail(wick.ErrValue, "FromImage: the image is nil"))
	}
	bounds := source.Bounds()
	copied := image.NewRGBA(bounds)
	if known, ok := source.(interface{ Opaque() bool }); ok && known.Opaque() {
		draw.Draw(copied, bounds, source, bounds.Min, draw.Src)
	} else {
		// Package draw would premultiply the colours by their alpha, which darkens them.
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			for x := bounds.Min.X; x < bounds.Max.X; x++ {
				plain := color.NRGBAModel.Convert(source.At(x, y)).(color.NRGBA)
				copied.SetRGBA(x, y, color.RGBA(plain))
			}
		}
	}
	return wick.Tidy(func() *wick.Tensor {
		pixels := wick.FromSlice(copied.Pix, wick.Shape{bounds.Dy(), bounds.Dx(), 4})
		return pixels.Narrow(2, 0, 3).Contiguous().Permute(2, 0, 1)
	})
}

// EncodePNG encodes a uint8 image with 1 to 4 channels as a PNG file.
func EncodePNG(picture *wick.Tensor) (file []byte, err error) {
	err = lend(picture, func(handle abi.Handle) (err error) {
		file, err = abi.EncodePNG(handle)
		return err
	})
	return file, err
}

// WritePNG writes the result of [EncodePNG] to a file. An existing file is replaced atomically.
func WritePNG(picture *wick.Tensor, path string) error {
	return lend(picture, func(handle abi.Handle) error { return abi.WritePNG(handle, path) })
}

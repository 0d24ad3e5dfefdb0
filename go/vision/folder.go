package vision

import (
	"fmt"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Sample is an image's file path and class index.
type Sample struct {
	Path   string
	Target int
}

// ImageFolder is a [data.Dataset] of the images under a folder that has a subfolder for each class.
// An example is an image and its int64 class index.
type ImageFolder struct {
	// Classes are the subfolders' names, sorted.
	Classes []string
	// Samples are sorted by class, then by folder, then by file name.
	Samples []Sample
	// Transform is applied to each image, unless it is nil. Any random augmentation should draw
	// from the generator. A loader's workers call it concurrently.
	Transform func(picture *wick.Tensor, generator *wick.Generator) *wick.Tensor

	reading []ReadImageOption
}

// NewImageFolder lists a folder, and skips hidden files and files that are not images. An image in
// an unsupported format is an immediate error. A corrupt image is an error only when it is read.
//
// Options: [WithMode], [WithAllowEmpty].
func NewImageFolder(root string, options ...ImageFolderOption) (*ImageFolder, error) {
	folder := &ImageFolder{}
	modes, _ := option.Split(option.List(options), "mode")
	for _, mode := range modes {
		folder.reading = append(folder.reading, wick.With(mode.Name, mode.Value))
	}
	list := func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.ImageFolderNew(root, nil, arguments)
	}
	native, err := core.Make(option.List(options), nil, list)
	if err != nil {
		return nil, err
	}
	defer native.Free()
	size, err := abi.DatasetSize(native)
	if err != nil {
		return nil, err
	}
	if folder.Classes, err = abi.ImageFolderClasses(native); err != nil {
		return nil, err
	}
	targets := make([]int, size)
	paths, err := abi.ImageFolderSamples(native, targets)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		folder.Samples = append(folder.Samples, Sample{path, targets[i]})
	}
	return folder, nil
}

// Len returns the number of images.
func (f *ImageFolder) Len() int { return len(f.Samples) }

// Get reads one image.
func (f *ImageFolder) Get(index int, generator *wick.Generator) (data.Batch, error) {
	if index < 0 || index >= f.Len() {
		return nil, abi.Fail(
			wick.ErrIndex,
			"ImageFolder: there is no picture %d among %d",
			index,
			f.Len(),
		)
	}
	sample := f.Samples[index]
	return wick.TidyAll(func() []*wick.Tensor {
		picture := ReadImage(sample.Path, f.reading...)
		if picture.Err() == nil && f.Transform != nil {
			var err error
			if picture, err = f.Transform(picture, generator).Result(); err != nil {
				picture = wick.Failed(fmt.Errorf("%s: %w", sample.Path, err))
			}
		}
		return []*wick.Tensor{picture, wick.FromValues(int64(sample.Target))}
	})
}

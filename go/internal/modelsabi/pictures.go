package modelsabi

// #include <wick/models/vision.h>
import "C"

import (
	"runtime"
	"slices"
	"unsafe"

	"example.com/wick/internal/abi"
)

// ReadImage reads a PNG or JPEG file.
func ReadImage(path string, arguments abi.Arguments) (abi.Handle, error) {
	var image C.wick_tensor
	err := withName(path, func(path *C.char) *C.wick_error {
		return C.wick_read_image(path, values(arguments), &image)
	})
	return abi.Handle(image), err
}

// DecodeImage is ReadImage for the bytes of a file.
func DecodeImage(file []byte, arguments abi.Arguments) (abi.Handle, error) {
	var image C.wick_tensor
	first := (*C.uint8_t)(unsafe.SliceData(file))
	err := check(C.wick_decode_image(first, C.int64_t(len(file)), values(arguments), &image))
	return abi.Handle(image), err
}

// EncodePNG returns the bytes of a PNG file.
func EncodePNG(image abi.Handle) ([]byte, error) {
	var first *C.uint8_t
	var count C.int64_t
	err := check(C.wick_encode_png(C.wick_tensor(image), &first, &count))
	defer C.wick_buffer_free(unsafe.Pointer(first))
	return slices.Clone(unsafe.Slice((*byte)(first), count)), err
}

// WritePNG writes a PNG file.
func WritePNG(image abi.Handle, path string) error {
	return withName(path, func(path *C.char) *C.wick_error {
		return C.wick_write_png(C.wick_tensor(image), path)
	})
}

// TransformImage applies the transform of that name.
func TransformImage(name string, image abi.Handle, arguments abi.Arguments) (abi.Handle, error) {
	var result C.wick_tensor
	err := withName(name, func(name *C.char) *C.wick_error {
		return C.wick_transform_image(name, C.wick_tensor(image), values(arguments), &result)
	})
	return abi.Handle(result), err
}

// Preprocessing is a wick_preprocessing.
type Preprocessing struct {
	Mode, Interpolation  int
	ResizeSize, CropSize []int
	CropRoundsDown       bool
	Mean, Std            []float64
}

type pictureNumber interface{ ~int | ~int64 | ~float64 }

func convertedNumbers[To, From pictureNumber](numbers []From) (converted []To) {
	for _, number := range numbers {
		converted = append(converted, To(number))
	}
	return converted
}

// PreprocessingFromPretrained reads a model's preprocessing from its config files.
func PreprocessingFromPretrained(name string) (Preprocessing, error) {
	steps := C.wick_preprocessing{size: C.sizeof_wick_preprocessing}
	err := withName(name, func(name *C.char) *C.wick_error {
		return C.wick_preprocessing_from_pretrained(name, &steps)
	})
	sizes := func(pair [2]C.int64_t) []int {
		return convertedNumbers[int](
			slices.DeleteFunc(pair[:], func(n C.int64_t) bool { return n == 0 }),
		)
	}
	return Preprocessing{
		Mode:           int(steps.mode),
		Interpolation:  int(steps.interpolation),
		ResizeSize:     sizes(steps.resize_size),
		CropSize:       sizes(steps.crop_size),
		CropRoundsDown: steps.crop_rounds_down != 0,
		Mean:           convertedNumbers[float64](steps.mean[:steps.mean_count]),
		Std:            convertedNumbers[float64](steps.std[:steps.std_count]),
	}, err
}

// Apply preprocesses an image into a network's input.
func (p Preprocessing) Apply(image abi.Handle) (abi.Handle, error) {
	steps := C.wick_preprocessing{
		size:          C.sizeof_wick_preprocessing,
		mode:          C.int64_t(p.Mode),
		interpolation: C.int64_t(p.Interpolation),
		mean_count:    C.int64_t(len(p.Mean)),
		std_count:     C.int64_t(len(p.Std)),
	}
	for _, size := range [][]int{p.ResizeSize, p.CropSize} {
		// C's size arrays hold two values and end at a 0, so it would silently shorten these.
		if len(size) > 2 || slices.Contains(size, 0) {
			return 0, abi.Fail(abi.ErrValue, "a size is one or two positive numbers, not %v", size)
		}
	}
	if p.CropRoundsDown {
		steps.crop_rounds_down = 1
	}
	copy(steps.resize_size[:], convertedNumbers[C.int64_t](p.ResizeSize))
	copy(steps.crop_size[:], convertedNumbers[C.int64_t](p.CropSize))
	copy(steps.mean[:], convertedNumbers[C.double](p.Mean))
	copy(steps.std[:], convertedNumbers[C.double](p.Std))
	var result C.wick_tensor
	err := check(C.wick_preprocessing_apply(&steps, C.wick_tensor(image), &result))
	return abi.Handle(result), err
}

func takeTextList(texts C.wick_texts) (all []string) {
	defer C.wick_buffer_free(unsafe.Pointer(texts.items))
	for _, text := range unsafe.Slice(texts.items, texts.count) {
		all = append(all, C.GoString(text))
	}
	return all
}

// ListImageFolder returns a folder's classes, and the path and the class of each image.
func ListImageFolder(
	root string,
	arguments abi.Arguments,
) (classes, paths []string, targets []int, err error) {
	var folder C.wick_dataset
	if err = withName(root, func(root *C.char) *C.wick_error {
		return C.wick_image_folder_new(root, nil, values(arguments), &folder)
	}); err != nil {
		return nil, nil, nil, err
	}
	defer abi.Free(abi.Handle(folder))
	var size C.int64_t
	if err = check(C.wick_dataset_size(folder, &size)); err != nil {
		return nil, nil, nil, err
	}
	var names, files C.wick_texts
	numbers := make([]C.int64_t, size)
	if err = check(C.wick_image_folder_classes(folder, &names)); err == nil {
		err = check(C.wick_image_folder_samples(folder, &files, unsafe.SliceData(numbers)))
	}
	return takeTextList(names), takeTextList(files), convertedNumbers[int](numbers), err
}

// NewResNet makes a ResNet.
func NewResNet(architecture string, arguments abi.Arguments) (*abi.Object, error) {
	var module C.wick_module
	err := withName(architecture, func(architecture *C.char) *C.wick_error {
		return C.wick_resnet_new(architecture, values(arguments), &module)
	})
	return adopt(module, err)
}

// NewViT makes a ViT.
func NewViT(arguments abi.Arguments) (*abi.Object, error) {
	var module C.wick_module
	err := check(C.wick_vit_new(values(arguments), &module))
	return adopt(module, err)
}

// PictureFamily chooses between the C functions that ResNets and ViTs each have.
type PictureFamily int

// The families.
const (
	ResNets PictureFamily = iota
	ViTs
)

// FromPretrained loads a network.
func (f PictureFamily) FromPretrained(name string, arguments abi.Arguments) (*abi.Object, error) {
	var module C.wick_module
	err := withName(name, func(name *C.char) *C.wick_error {
		if f == ViTs {
			return C.wick_vit_from_pretrained(name, values(arguments), &module)
		}
		return C.wick_resnet_from_pretrained(name, values(arguments), &module)
	})
	return adopt(module, err)
}

// ResetClassifier gives a network a new head.
func (f PictureFamily) ResetClassifier(
	network *abi.Object,
	classes int,
	arguments abi.Arguments,
) error {
	defer runtime.KeepAlive(network)
	module := C.wick_module(network.Handle())
	if f == ViTs {
		return check(C.wick_vit_reset_classifier(module, C.int64_t(classes), values(arguments)))
	}
	return check(C.wick_resnet_reset_classifier(module, C.int64_t(classes), values(arguments)))
}

// Features returns the input of a network's classification head.
func (f PictureFamily) Features(network *abi.Object, x abi.Handle) (_ abi.Handle, err error) {
	defer runtime.KeepAlive(network)
	var features C.wick_tensor
	if module := C.wick_module(network.Handle()); f == ViTs {
		err = check(C.wick_vit_features(module, C.wick_tensor(x), &features))
	} else {
		err = check(C.wick_resnet_features(module, C.wick_tensor(x), &features))
	}
	return abi.Handle(features), err
}

// ImageClassifierFromPretrained loads a classifier.
func ImageClassifierFromPretrained(name string, arguments abi.Arguments) (*abi.Object, error) {
	var classifier C.wick_image_classifier
	err := withName(name, func(name *C.char) *C.wick_error {
		return C.wick_image_classifier_from_pretrained(name, values(arguments), &classifier)
	})
	return adopt(classifier, err)
}

// ImageLabels returns the names of a classifier's classes.
func ImageLabels(classifier *abi.Object) ([]string, error) {
	defer runtime.KeepAlive(classifier)
	var labels C.wick_texts
	err := check(C.wick_image_classifier_labels(C.wick_handle(classifier.Handle()), &labels))
	return takeTextList(labels), err
}

// ClassifyImage calls found for each of the most likely classes of an image, best first.
func ClassifyImage(
	classifier *abi.Object,
	image abi.Handle,
	arguments abi.Arguments,
	found func(index int, probability float32),
) error {
	defer runtime.KeepAlive(classifier)
	var best C.wick_predictions
	handle := C.wick_handle(classifier.Handle())
	err := check(
		C.wick_image_classifier_classify(handle, C.wick_tensor(image), values(arguments), &best),
	)
	defer C.wick_buffer_free(unsafe.Pointer(best.items))
	for _, prediction := range unsafe.Slice(best.items, best.count) {
		found(int(prediction.index), float32(prediction.probability))
	}
	return err
}

// Package tensorboard writes the event files that TensorBoard shows.
package tensorboard

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
)

var core = wick.Internal(bridge.Key{})

// SummaryWriter logs one run. Any number of goroutines may use it at once. Each call has written
// its event when it returns, or gives an error. A tag is any UTF-8 text, and TensorBoard groups
// tags by what precedes a "/".
type SummaryWriter struct{ object *abi.Object }

// NewSummaryWriter creates the folder if it is missing, and a new file in it. Earlier files stay as
// they are.
func NewSummaryWriter(logDir string) (*SummaryWriter, error) {
	object, err := abi.SummaryWriterNew(logDir)
	if err != nil {
		return nil, err
	}
	return &SummaryWriter{object}, nil
}

// AddScalar logs a number, as a float32.
func (w *SummaryWriter) AddScalar(tag string, value float64, step int) error {
	return abi.SummaryWriterAddScalar(w.object, tag, value, step)
}

// AddHistogram counts real values of any shape in PyTorch's default bins. It leaves out NaN and
// infinities.
func (w *SummaryWriter) AddHistogram(tag string, values *wick.Tensor, step int) error {
	return core.Lend([]*wick.Tensor{values}, func(handles []abi.Handle) error {
		return abi.SummaryWriterAddHistogram(w.object, tag, handles[0], step)
	})
}

// AddImage logs an image of [height, width], or of [channels, height, width] with 1 to 4 channels.
// It is uint8, or else runs from 0 to 1, and is clamped to that. NaN is black.
func (w *SummaryWriter) AddImage(tag string, image *wick.Tensor, step int) error {
	return core.Lend([]*wick.Tensor{image}, func(handles []abi.Handle) error {
		return abi.SummaryWriterAddImage(w.object, tag, handles[0], step)
	})
}

// Flush makes the events so far outlast a power cut.
func (w *SummaryWriter) Flush() error { return abi.SummaryWriterFlush(w.object) }

// Close flushes and closes the file. Adding to it is then an error, and closing it again is not.
func (w *SummaryWriter) Close() error { return abi.SummaryWriterClose(w.object) }

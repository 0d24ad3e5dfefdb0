package wick

import (
	"runtime"
	"time"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Synchronize waits for all of a GPU's streams. An asynchronous kernel error is returned from here,
// or from any other call that synchronises. On the CPU it does nothing.
func Synchronize(device Device) error { return abi.Synchronize(device.Code()) }

// Stream is a queue of GPU work. Outside [Stream.Do], all goroutines share the default stream. A
// tensor's memory is never reused while any stream has work on it. But to read what another stream
// wrote, a stream must first wait for that stream.
type Stream struct{ object *abi.Object }

// Event is a point in a stream's queue.
type Event struct{ object *abi.Object }

func streamOf(object *abi.Object, err error) (*Stream, error) {
	if err != nil {
		return nil, err
	}
	return &Stream{object}, nil
}

// NewStream takes a stream from the device's pool of 32 extra streams, round-robin.
func NewStream(device Device) (*Stream, error) { return streamOf(abi.StreamNew(device.Code())) }

// CurrentStream returns the stream that this goroutine's ops on the device go to.
func CurrentStream(device Device) (*Stream, error) {
	return streamOf(abi.StreamCurrent(device.Code()))
}

func (s *Stream) native() *abi.Object {
	if s == nil {
		return nil
	}
	return s.object
}

// Do calls body, and queues its ops on this stream. Like [NoGrad], it frees no tensors.
func (s *Stream) Do(body func() error) error {
	if s.native() == nil {
		return abi.Fail(ErrValue, "Do: the stream is nil")
	}
	defer runtime.KeepAlive(s)
	return abi.Block{Stream: s.object.Handle()}.Run(body)
}

// NativeHandle returns the cudaStream_t, for kernels of your own.
func (s *Stream) NativeHandle() (uintptr, error) {
	handle, err := abi.StreamNativeHandle(s.native())
	return uintptr(handle), err
}

// Query reports whether all of the stream's work has finished.
func (s *Stream) Query() (bool, error) { return abi.StreamQuery(s.native()) }

// Synchronize waits until all of the stream's work has finished.
func (s *Stream) Synchronize() error { return abi.StreamSynchronize(s.native()) }

// WithEnableTiming lets [Event.ElapsedTime] use an event.
func WithEnableTiming(enabled bool) option.WithEnableTiming {
	return option.New[option.WithEnableTiming]("enable_timing", enabled)
}

// RecordEvent records an event after the work that is queued so far.
//
// Options: [WithEnableTiming].
func (s *Stream) RecordEvent(options ...RecordEventOption) (*Event, error) {
	var timed bool
	if err := option.Read(
		option.List(options),
		map[string]any{"enable_timing": &timed},
	); err != nil {
		return nil, err
	}
	object, err := abi.StreamRecordEvent(s.native(), timed)
	if err != nil {
		return nil, err
	}
	return &Event{object}, nil
}

// WaitEvent makes this stream's later work wait for the event. It does not block the caller.
func (s *Stream) WaitEvent(event *Event) error {
	return abi.StreamWaitEvent(s.native(), event.native())
}

// WaitStream makes this stream's later work wait for the work that is queued on other so far.
func (s *Stream) WaitStream(other *Stream) error {
	return abi.StreamWaitStream(s.native(), other.native())
}

func (e *Event) native() *abi.Object {
	if e == nil {
		return nil
	}
	return e.object
}

// Query reports whether all work queued before the event has finished.
func (e *Event) Query() (bool, error) { return abi.EventQuery(e.native()) }

// Synchronize waits until all work queued before the event has finished.
func (e *Event) Synchronize() error { return abi.EventSynchronize(e.native()) }

// ElapsedTime waits for both events, and returns the time from this one to end.
func (e *Event) ElapsedTime(end *Event) (time.Duration, error) {
	milliseconds, err := abi.EventElapsedTime(e.native(), end.native())
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}

package abi

// #include "arguments.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// DeviceName returns what a device is called.
func DeviceName(device int) (string, error) {
	var name *C.char
	if err := check(C.wick_device_name(C.wick_device(device), &name)); err != nil {
		return "", err
	}
	defer C.wick_buffer_free(unsafe.Pointer(name))
	return C.GoString(name), nil
}

// Synchronize waits for a device.
func Synchronize(device int) error { return check(C.wick_synchronize(C.wick_device(device))) }

// NewStream takes one of a device's extra streams.
func NewStream(device int) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_stream_new(C.wick_device(device), out)
	})
}

// CurrentStream returns this thread's stream on a device.
func CurrentStream(device int) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_stream_current(C.wick_device(device), out)
	})
}

// NativeStream returns a stream's cudaStream_t.
func (o *Object) NativeStream() (uintptr, error) {
	var handle uintptr
	err := o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_stream_native_handle(h, (*unsafe.Pointer)(unsafe.Pointer(&handle)))
	})
	return handle, err
}

// QueryStream reports whether a stream's work has finished.
func (o *Object) QueryStream() (bool, error) {
	var finished C.wick_bool
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_stream_query(h, &finished) })
	return finished != 0, err
}

// SynchronizeStream waits for a stream.
func (o *Object) SynchronizeStream() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_stream_synchronize(h) })
}

// RecordEvent marks the end of a stream's queue.
func (o *Object) RecordEvent(timed bool) (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_stream_record_event(h, flag(timed), out)
	})
}

// WaitEvent holds a stream back until an event has passed.
func (o *Object) WaitEvent(event *Object) error {
	defer runtime.KeepAlive(event)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_stream_wait_event(h, event.c())
	})
}

// WaitStream holds a stream back until another's present work has finished.
func (o *Object) WaitStream(other *Object) error {
	defer runtime.KeepAlive(other)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_stream_wait_stream(h, other.c())
	})
}

// QueryEvent reports whether an event has passed.
func (o *Object) QueryEvent() (bool, error) {
	var passed C.wick_bool
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_event_query(h, &passed) })
	return passed != 0, err
}

// SynchronizeEvent waits for an event.
func (o *Object) SynchronizeEvent() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_event_synchronize(h) })
}

// Milliseconds returns the time from one event to another.
func (o *Object) Milliseconds(end *Object) (float64, error) {
	defer runtime.KeepAlive(end)
	var elapsed C.double
	err := o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_event_elapsed_time(h, end.c(), &elapsed)
	})
	return float64(elapsed), err
}

// CaptureGraph captures what step does on a device.
func CaptureGraph(device int, step Callback) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_graph_capture(C.wick_device(device), step.c(), out)
	})
}

// Replay queues a graph's work.
func (o *Object) Replay() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_graph_replay(h) })
}

// CUDADeviceCount returns the number of GPUs.
func CUDADeviceCount() int { return int(C.wick_cuda_device_count()) }

// CuDNNIsAvailable reports whether cuDNN can be used.
func CuDNNIsAvailable() bool { return C.wick_cudnn_is_available() != 0 }

// MatmulAllowTF32 returns the products' TF32 switch.
func MatmulAllowTF32() bool { return C.wick_matmul_allow_tf32() != 0 }

// SetMatmulAllowTF32 sets the products' TF32 switch.
func SetMatmulAllowTF32(enabled bool) { C.wick_set_matmul_allow_tf32(flag(enabled)) }

// CuDNNAllowTF32 returns cuDNN's TF32 switch.
func CuDNNAllowTF32() bool { return C.wick_cudnn_allow_tf32() != 0 }

// SetCuDNNAllowTF32 sets cuDNN's TF32 switch.
func SetCuDNNAllowTF32(enabled bool) { C.wick_set_cudnn_allow_tf32(flag(enabled)) }

// CuDNNBenchmark returns cuDNN's benchmark switch.
func CuDNNBenchmark() bool { return C.wick_cudnn_benchmark() != 0 }

// SetCuDNNBenchmark sets cuDNN's benchmark switch.
func SetCuDNNBenchmark(enabled bool) { C.wick_set_cudnn_benchmark(flag(enabled)) }

// CuDNNDeterministic returns cuDNN's determinism switch.
func CuDNNDeterministic() bool { return C.wick_cudnn_deterministic() != 0 }

// SetCuDNNDeterministic sets cuDNN's determinism switch.
func SetCuDNNDeterministic(enabled bool) { C.wick_set_cudnn_deterministic(flag(enabled)) }

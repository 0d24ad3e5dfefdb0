package wick

import (
	"math"
	"strconv"

	"example.com/wick/internal/abi"
)

// Device is where a tensor lives. The zero value is [CPU].
type Device struct{ codePlusOne int }

// CPU is the processor. Its code is -1.
var CPU Device

// CUDA returns the GPU with that index. Its availability is checked only when it is used.
func CUDA(index int) Device {
	if index < 0 {
		return Device{math.MinInt32}
	}
	return Device{index + 1}
}

// DeviceFromCode is the inverse of [Device.Code].
func DeviceFromCode(code int) (Device, error) {
	if code < math.MinInt16 || code > math.MaxInt32 {
		return CPU, abi.Fail(ErrDevice, "%d is not the code of a device", code)
	}
	return Device{code + 1}, nil
}

// ParseDevice reads "cpu", "cuda" or "cuda:1". For tests it also reads "sim", the simulated GPU.
func ParseDevice(name string) (Device, error) {
	code, err := abi.ParseDevice(name)
	if err != nil {
		return CPU, err
	}
	return Device{code + 1}, nil
}

// Devices returns the CPU, and then each GPU that can be used.
func Devices() (all []Device, err error) {
	codes, err := abi.Devices()
	for _, code := range codes {
		all = append(all, Device{int(code) + 1})
	}
	return all, err
}

// DefaultGPU returns the first GPU, or an error that says why there is none.
func DefaultGPU() (Device, error) {
	if err := abi.CheckDevice(0); err != nil {
		return CPU, err
	}
	return CUDA(0), nil
}

// CUDAIfAvailable returns the first GPU if there is one, and otherwise the CPU.
func CUDAIfAvailable() Device {
	device, _ := DefaultGPU()
	return device
}

// Code returns -1 for the CPU, and the index for a GPU. Simulated GPUs count down from -2.
func (d Device) Code() int { return d.codePlusOne - 1 }

// IsCUDA reports whether the device is an NVIDIA GPU.
func (d Device) IsCUDA() bool { return d.Code() >= 0 }

// Name returns a name such as "NVIDIA H100 80GB HBM3", or says why the device cannot be used.
func (d Device) Name() (string, error) { return abi.DeviceName(d.Code()) }

// String returns the name that [ParseDevice] reads.
func (d Device) String() string {
	switch {
	case d == CPU:
		return "cpu"
	case d.IsCUDA():
		return "cuda:" + strconv.Itoa(d.Code())
	case d.Code() < math.MinInt16:
		return "no device"
	default:
		return "sim:" + strconv.Itoa(-2-d.Code())
	}
}

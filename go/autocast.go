package wick

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithEnabled turns [Autocast] or a gradient scaler on or off. They are on by default.
func WithEnabled(enabled bool) option.WithEnabled {
	return option.New[option.WithEnabled]("enabled", enabled)
}

// Autocast calls body with mixed precision on that type of device: matrix products and convolutions
// run in float16 or bfloat16, and ops that need a wide range run in float32. Like [NoGrad], it
// frees no tensors, and a goroutine that body starts keeps its setting for life.
//
// Options: [WithEnabled], and [WithDType], which is bfloat16 on the CPU and float16 on a GPU by
// default.
func Autocast(device Device, body func() error, options ...AutocastOption) error {
	dtype, enabled := Float16, true
	if device == CPU {
		dtype = BFloat16
	}
	if err := option.Read(
		option.List(options),
		map[string]any{"dtype": &dtype, "enabled": &enabled},
	); err != nil {
		return err
	}
	if dtype != Float16 && dtype != BFloat16 {
		return abi.Fail(ErrDType, "Autocast: the dtype must be float16 or bfloat16, not %v", dtype)
	}
	if _, err := DeviceFromCode(device.Code()); err != nil {
		return err
	}
	autocast := &abi.Autocast{Device: device.Code()}
	if enabled {
		autocast.DType = dtype.Code()
	}
	return abi.Block{Name: "Autocast", Autocast: autocast}.Run(body)
}

// AutocastDType returns the dtype of this goroutine's [Autocast] on that type of device, and
// whether autocast is on.
func AutocastDType(device Device) (dtype DType, on bool) {
	code := abi.AutocastDType(device.Code())
	if code == 0 {
		return Float32, false
	}
	return DType(code), true
}

package wick

import (
	"strconv"

	"example.com/wick/internal/option"
)

// Option is an option of any function, as [Call] accepts it. Every other function has its own
// option type, such as [SumOption], so passing an unsupported option fails to compile. If two
// options set the same parameter, the later one wins.
type Option = option.Option

// With returns an option for the parameter of that name, which any call accepts. A wrong name is
// then an error only when the call runs, so prefer the typed With functions.
func With(name string, value any) option.Named { return option.New[option.Named](name, value) }

// Preset returns one option that sets both the dtype and the device.
func Preset(dtype DType, device Device) option.Preset {
	return option.NewPreset(option.Set("dtype", dtype), option.Set("device", device))
}

// The usual presets, for constructors. Those for CUDA name the first GPU.
var (
	Float32CPU  = Preset(Float32, CPU)
	Float64CPU  = Preset(Float64, CPU)
	Int64CPU    = Preset(Int64, CPU)
	Float32CUDA = Preset(Float32, CUDA(0))
	Float64CUDA = Preset(Float64, CUDA(0))
	Int64CUDA   = Preset(Int64, CUDA(0))
)

// Enum is a value of any of the ops' enumerations, for an option whose type depends on the op.
type Enum interface{ spelling() string }

func spellingAt(number int, spellings []string) string {
	if number < 0 || number >= len(spellings) || spellings[number] == "" {
		return strconv.Itoa(number)
	}
	return spellings[number]
}

// spelled converts an enumeration value to its name, so that an op cannot mistake it for a value of
// another enumeration.
func spelled(value any) any {
	if e, ok := value.(Enum); ok {
		return e.spelling()
	}
	return value
}

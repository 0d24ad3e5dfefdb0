package wick

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/wick/internal/abi"
)

// Option sets an optional parameter by name. One that the call does not have is an error, and of
// two for the same parameter the later wins.
type Option struct {
	name   string
	native abi.Name
	value  any
	next   *Option
}

// With returns the option for the parameter of that name. The typed With functions are safer.
func With(name string, value any) Option {
	return Option{name: name, native: abi.NameOf(name), value: value}
}

// Preset returns one option that sets both the dtype and the device.
func Preset(dtype DType, device Device) Option {
	option, next := WithDType(dtype), WithDevice(device)
	option.next = &next
	return option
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
	if number < 0 || number >= len(spellings) {
		return strconv.Itoa(number)
	}
	return spellings[number]
}

// spelled gives an enumeration's value by name, so that no op takes it for one of another type.
func spelled(value any) any {
	if e, ok := value.(Enum); ok {
		return e.spelling()
	}
	return value
}

func oneOrMany[T any](values []T) any {
	if len(values) == 1 {
		return values[0]
	}
	return slices.Clone(values)
}

// readOptions sets the variables that targets points to, for a call whose options stay in Go.
func readOptions(options []Option, targets map[string]any) error {
	for _, option := range options {
		if option.native == 0 {
			continue
		}
		target, known := targets[option.name]
		if !known {
			names := strings.Join(slices.Sorted(maps.Keys(targets)), ", ")
			return abi.Fail(ErrValue, "there is no option %s here, only %s", option.name, names)
		}
		variable := reflect.ValueOf(target).Elem()
		if reflect.TypeOf(option.value) != variable.Type() {
			return abi.Fail(
				ErrValue,
				"%s must be a %v, not a %T",
				option.name,
				variable.Type(),
				option.value,
			)
		}
		variable.Set(reflect.ValueOf(option.value))
	}
	return nil
}

// Package option has the types of all options. The public packages give them their names.
package option

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/wick/internal/abi"
)

// Setting is a value for the parameter of one name.
type Setting struct {
	Name   string
	Native abi.Name
	Value  any
	// A preset has a second setting.
	next *Setting
}

// Set returns a setting.
func Set(name string, value any) Setting {
	return Setting{Name: name, Native: abi.NameOf(name), Value: value}
}

// Option is an option of any call.
type Option interface{ settings() *Setting }

// base is a single pointer, so storing an option in an interface needs no second allocation.
type base struct{ first *Setting }

func (b base) settings() *Setting { return b.first }

// Named is an option that every call takes. Its name is checked when the call runs.
type Named struct{ base }

// Preset is an option of each call that takes both a dtype and a device.
type Preset struct{ base }

// New returns an option of the type T.
func New[T ~struct{ base }](name string, value any) T {
	setting := Set(name, value)
	return T{base{&setting}}
}

// NewPreset returns the option that makes both settings.
func NewPreset(first, second Setting) Preset {
	first.next = &second
	return Preset{base{&first}}
}

// Append adds the options' settings to a list. A nil option has none.
func Append[T Option](list []Setting, options []T) []Setting {
	for _, option := range options {
		list = appendOne(list, option)
	}
	return list
}

func appendOne(list []Setting, option Option) []Setting {
	if option == nil {
		return list
	}
	for setting := option.settings(); setting != nil; setting = setting.next {
		list = append(list, *setting)
	}
	return list
}

// List returns the options' settings.
func List[T Option](options []T) []Setting { return Append(nil, options) }

// Split separates the settings with these names from the others.
func Split(list []Setting, names ...string) (named, others []Setting) {
	for _, setting := range list {
		if slices.Contains(names, setting.Name) {
			named = append(named, setting)
		} else {
			others = append(others, setting)
		}
	}
	return named, others
}

// Read sets the variables that targets points to, for a call whose options stay in Go.
func Read(list []Setting, targets map[string]any) error {
	for _, setting := range list {
		target, known := targets[setting.Name]
		if !known {
			names := strings.Join(slices.Sorted(maps.Keys(targets)), ", ")
			return abi.Fail(
				abi.ErrValue,
				"there is no option %s here, only %s",
				setting.Name,
				names,
			)
		}
		variable := reflect.ValueOf(target).Elem()
		if reflect.TypeOf(setting.Value) != variable.Type() {
			const complaint = "%s must be a %v, not a %T"
			return abi.Fail(abi.ErrValue, complaint, setting.Name, variable.Type(), setting.Value)
		}
		variable.Set(reflect.ValueOf(setting.Value))
	}
	return nil
}

// OneOrMany returns a lone value as it is, and a copy of any other list.
func OneOrMany[T any](values []T) any {
	if len(values) == 1 {
		return values[0]
	}
	return slices.Clone(values)
}

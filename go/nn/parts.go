package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// Mode holds the training flag. Embed it in a custom layer that behaves differently in training.
// [Train] and [Eval] set it, and it starts in training mode.
type Mode struct{ evaluating atomic.Bool }

// Training reports whether the layer is in training mode.
func (m *Mode) Training() bool { return !m.evaluating.Load() }

var (
	tensorType     = reflect.TypeFor[*wick.Tensor]()
	builtinType    = reflect.TypeFor[builtin]()
	sequentialType = reflect.TypeFor[Sequential]()
	nativeType     = reflect.TypeFor[Native]()
	modeType       = reflect.TypeFor[Mode]()
)

// place is how a value was reached from the model.
type place struct {
	name   string
	buffer bool
	// The first unexported field on the path from the model, if there was one.
	hiddenIn string
}

func (p place) child(name string) place {
	if p.name != "" && name != "" {
		name = "." + name
	}
	p.name += name
	return p
}

type part struct {
	place
	tensor *wick.Tensor
	layer  builtin
	// Whether the layer is a [Native].
	pretrained bool
}

// parts is all that a model holds.
type parts struct {
	named     []part
	modes     []*Mode
	sequences []*Sequential
	// The pointers, maps and slices that lead to the current value, for detecting cycles.
	path []visit
}

type visit struct {
	address uintptr
	kind    reflect.Type
}

func partsOf(model any) (*parts, error) {
	v := reflect.ValueOf(model)
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, abi.Fail(wick.ErrValue, "the model is nil")
	}
	if kind := reflect.Indirect(v).Kind(); kind <= reflect.Complex128 || kind == reflect.String {
		return nil, abi.Fail(wick.ErrValue, "a %T is not a model", model)
	}
	found := &parts{}
	return found, found.walk(v, place{})
}

// mayHoldParts reports whether a type can contain layers or tensors. It lets the walk skip fields
// such as vocabularies, loggers and clients.
func mayHoldParts(t reflect.Type, seen map[reflect.Type]bool) bool {
	if t == tensorType || t == builtinType || t == sequentialType || t == modeType {
		return true
	}
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayHoldParts(t.Elem(), seen)
	case reflect.Struct:
		// The standard library's structs hold no layers, and other goroutines may be modifying
		// them.
		first, _, _ := strings.Cut(t.PkgPath(), "/")
		if slices.Contains([]string{"sync", "context", "net", "log", "os", "testing"}, first) {
			return false
		}
		for i := range t.NumField() {
			if mayHoldParts(t.Field(i).Type, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

// isOwnStruct reports whether t is one of this package's layers, or a Mode. An [AveragedModel] is
// walked as a user's struct is.
func isOwnStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == builtinType.PkgPath() &&
		!strings.HasPrefix(t.Name(), "AveragedModel[")
}

func (p *parts) walk(v reflect.Value, at place) error {
	if !v.IsValid() || !mayHoldParts(v.Type(), map[reflect.Type]bool{}) {
		return nil
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		here := visit{v.Pointer(), v.Type()}
		if v.IsNil() || slices.Contains(p.path, here) {
			return nil
		}
		p.path = append(p.path, here)
		defer func() { p.path = p.path[:len(p.path)-1] }()
	}
	if v.Type() == tensorType || isOwnStruct(v.Type()) {
		return p.add(v, at)
	}
	switch v.Kind() {
	case reflect.Struct:
		return p.walkFields(v, at)
	case reflect.Map:
		return p.walkMap(v, at)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			if err := p.walk(v.Index(i), at.child(strconv.Itoa(i))); err != nil {
				return err
			}
		}
		return nil
	}
	return p.walk(v.Elem(), at)
}

// add takes a tensor, or one of this package's own structs.
func (p *parts) add(v reflect.Value, at place) error {
	if at.hiddenIn != "" {
		return abi.Fail(wick.ErrValue, "the unexported field %s holds a part of the model: "+
			"export it, or tag it `wick:\"-\"`", at.hiddenIn)
	}
	switch v.Type() {
	case tensorType:
		p.named = append(p.named, part{place: at, tensor: v.Interface().(*wick.Tensor)})
	case modeType:
		if !v.CanAddr() {
			return abi.Fail(
				wick.ErrValue,
				"%q has a Mode, so it must be given or held by pointer",
				at.name,
			)
		}
		p.modes = append(p.modes, v.Addr().Interface().(*Mode))
	case sequentialType:
		sequence := v.Interface().(Sequential)
		p.sequences = append(p.sequences, &sequence)
		return p.walk(reflect.ValueOf(sequence.layers), at)
	default:
		if layer, ok := asBuiltin(v.Interface()); ok {
			pretrained := v.Type() == nativeType
			p.named = append(p.named, part{place: at, layer: layer, pretrained: pretrained})
		}
	}
	return nil
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "$1${3}_$2$4"))
}

func (p *parts) walkFields(v reflect.Value, at place) error {
	for i := range v.NumField() {
		field := v.Type().Field(i)
		name, role, _ := strings.Cut(field.Tag.Get("wick"), ",")
		if name == "-" {
			continue
		}
		if role != "" && role != "buffer" {
			return abi.Fail(
				wick.ErrValue,
				"the tag of %v.%s says %q, where only \"buffer\" can stand",
				v.Type(),
				field.Name,
				role,
			)
		}
		if name == "" && !field.Anonymous {
			name = snakeCase(field.Name)
		}
		next := at.child(name)
		next.buffer = at.buffer || role == "buffer"
		// The exported fields of an embedded struct are reachable even if its type is unexported.
		if !field.IsExported() &&
			(!field.Anonymous || reflect.Indirect(v.Field(i)).Kind() != reflect.Struct) {
			next.hiddenIn = cmp.Or(at.hiddenIn, fmt.Sprintf("%v.%s", v.Type(), field.Name))
		}
		if err := p.walk(v.Field(i), next); err != nil {
			return err
		}
	}
	return nil
}

func (p *parts) walkMap(v reflect.Value, at place) error {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int {
		if a.CanInt() {
			return cmp.Compare(a.Int(), b.Int())
		}
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	for _, key := range keys {
		if err := p.walk(v.MapIndex(key), at.child(fmt.Sprint(key))); err != nil {
			return err
		}
	}
	return nil
}

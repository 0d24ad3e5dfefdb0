package nn

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// DeepCopy returns a model with layers and tensors of its own, as Python's copy.deepcopy does. It
// keeps tied weights tied, and keeps each mode, each frozen parameter and each forward hook, but no
// gradient. Like a layer, the copy belongs to no scope. A pretrained network is an error.
//
// Slices, maps and pointers to layers are copied too. Functions, channels and other pointers stay
// shared, so a [Func] must not capture a layer. So do fields tagged `wick:"-"`, unless they point
// to something that is copied.
func DeepCopy[M any](model M) (M, error) {
	c := copier{layers: map[*abi.Object]*abi.Object{}, copies: map[visit]reflect.Value{}}
	if err := c.copyParts(model); err != nil {
		var none M
		return none, err
	}
	c.separate(reflect.ValueOf(&model).Elem())
	for _, field := range c.leftOut {
		c.redirect(field)
	}
	return model, nil
}

// copier turns a shallow copy of a model into a deep one.
type copier struct {
	layers map[*abi.Object]*abi.Object
	// The copies of pointers and maps, which keep what the model shares shared, and end cycles.
	copies  map[visit]reflect.Value
	leftOut []reflect.Value
}

func visitOf(v reflect.Value) visit { return visit{v.Pointer(), v.Type()} }

// copyParts copies all native layers and tensors in one call, which keeps the ties between them.
func (c *copier) copyParts(model any) error {
	found, err := partsOf(model)
	if err != nil {
		return err
	}
	numbered := &parts{named: slices.Clone(found.named)}
	for i, each := range found.named {
		if each.pretrained {
			return abi.Fail(wick.ErrValue,
				"DeepCopy: a pretrained network cannot be copied: load it again, and use Copy")
		}
		numbered.named[i].place = place{name: strconv.Itoa(i)}
	}
	return numbered.withModule(func(module *abi.Object) error {
		whole, err := abi.ModuleDeepCopy(module)
		if err != nil {
			return err
		}
		defer whole.Free()
		for _, each := range numbered.named {
			if err := c.takeCopy(whole, each); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *copier) takeCopy(whole *abi.Object, original part) (err error) {
	// A part that the model holds twice gets one handle, so that Free releases it.
	if original.tensor == nil {
		if object := original.layer.object; c.layers[object] == nil {
			c.layers[object], err = abi.CopiedPart(whole, original.name, object)
		}
		return err
	}
	key := visitOf(reflect.ValueOf(original.tensor))
	if _, known := c.copies[key]; known {
		return nil
	}
	tensor := core.Wrap(abi.ModuleGetParameter(whole, original.name)).Keep()
	c.copies[key] = reflect.ValueOf(tensor)
	return tensor.Err()
}

// separate replaces what the settable v shares with the original.
func (c *copier) separate(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		c.separatePointer(v)
	case reflect.Map:
		c.separateMap(v)
	case reflect.Struct:
		c.separateStruct(v)
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(c.copyOf(v.Elem()))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		// Numbers and strings share nothing, and a table may have millions.
		if kind := v.Type().Elem().Kind(); kind <= reflect.Complex128 || kind == reflect.String {
			return
		}
		for i := range v.Len() {
			c.separate(v.Index(i))
		}
	}
}

func (c *copier) copyOf(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	c.separate(fresh)
	return fresh
}

// redirect makes v point to the copy of what it points to, and reports whether there is one.
func (c *copier) redirect(v reflect.Value) bool {
	held := v
	if v.Kind() == reflect.Interface {
		held = v.Elem()
	}
	if held.Kind() != reflect.Pointer && held.Kind() != reflect.Map {
		return false
	}
	known, ok := c.copies[visitOf(held)]
	if ok {
		v.Set(known)
	}
	return ok
}

// isModel tells a pointer to a layer, or to something that has parts, from one to a logger or such.
func isModel(pointer reflect.Value) bool {
	var found parts
	return pointer.MethodByName("Forward").IsValid() || found.walk(pointer, place{}) != nil ||
		len(found.named)+len(found.modes)+len(found.sequences) > 0
}

func (c *copier) separatePointer(v reflect.Value) {
	if v.IsNil() || c.redirect(v) || v.Type() == tensorType || !isModel(v) {
		return
	}
	fresh := reflect.New(v.Type().Elem())
	fresh.Elem().Set(v.Elem())
	c.copies[visitOf(v)] = fresh
	v.Set(fresh)
	c.separate(fresh.Elem())
}

func (c *copier) separateMap(v reflect.Value) {
	if v.IsNil() || c.redirect(v) {
		return
	}
	fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
	c.copies[visitOf(v)] = fresh
	for key, value := range v.Seq2() {
		fresh.SetMapIndex(key, c.copyOf(value))
	}
	v.Set(fresh)
}

func (c *copier) separateStruct(v reflect.Value) {
	switch own := v.Addr().Interface().(type) {
	case *builtin:
		if object, ok := c.layers[own.object]; ok {
			own.object = object
		}
		return
	case *Sequential:
		c.separate(reflect.ValueOf(&own.layers).Elem())
		*own = *NewSequential(own.layers...)
		return
	case *sync.Mutex, *sync.RWMutex:
		v.SetZero()
		return
	}
	for i := range v.NumField() {
		// This makes an unexported field settable.
		field := reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem()
		if name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("wick"), ","); name == "-" {
			c.leftOut = append(c.leftOut, field)
		} else {
			c.separate(field)
		}
	}
}

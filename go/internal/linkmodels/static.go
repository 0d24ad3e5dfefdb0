//go:build wick_static

package linkmodels

// #cgo pkg-config: wick-models-static
// void wick_binding_models(void*);
import "C"

import "example.com/wick/internal/library"

func init() { library.StaticModels = C.wick_binding_models }

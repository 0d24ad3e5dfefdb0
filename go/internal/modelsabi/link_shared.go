//go:build !wick_static

package modelsabi

// #cgo pkg-config: wick-models
import "C"

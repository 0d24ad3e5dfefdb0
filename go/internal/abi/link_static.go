//go:build wick_static

package abi

// #cgo pkg-config: wick-static
import "C"

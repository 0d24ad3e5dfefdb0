//go:build !cgo

package abi

// The compiler's complaint about this name is the only message that a build without cgo can give.
var _ = Wick_needs_cgo__install_a_C_compiler_and_set_CGO_ENABLED_to_1

//go:build wick_static && !(cgo && unix)

package library

// The compiler's complaint about this name is the only message that such a build can give.
var _ = The_tag_wick_static_needs_Linux_and_cgo__install_a_C_compiler_and_set_CGO_ENABLED_to_1

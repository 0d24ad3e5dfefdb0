//go:build !wick_static

package library

import "testing"

func TestALibraryForTheOtherCLibraryIsRefused(t *testing.T) {
	const forGlibc, forMusl = "ELF\x00libm.so.6\x00libc.so.6\x00", "ELF\x00libc.so\x00"
	succeed(t, checkEmbeddedLibc(forGlibc, false))
	succeed(t, checkEmbeddedLibc(forMusl, true))
	failsWith(t, checkEmbeddedLibc(forGlibc, true), "this system has musl")
	failsWith(t, checkEmbeddedLibc(forMusl, false), "drop -tags wick_musl")
}

//go:build !wick_static && !linux

package library

func openEmbedded() (uintptr, error) { return openFromCache() }

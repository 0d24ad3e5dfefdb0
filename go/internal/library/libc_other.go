//go:build !wick_static && !linux

package library

func checkLibcOfFile(string) error { return nil }

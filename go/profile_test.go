package wick_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestAProfileTakesTheOpsOfItsBlocksOnAnyGoroutine(t *testing.T) {
	var profile wick.Profile
	expect.Same(t, len(expect.Must(profile.KeyAverages())), 0)
	x := wick.FromValues([]float32{1, 2, 3})
	var done sync.WaitGroup
	for range 4 {
		done.Add(1)
		go func() {
			defer done.Done()
			if err := profile.Record(func() error { return x.Exp().Err() }); err != nil {
				t.Error(err)
			}
			x.Sin()
		}()
	}
	done.Wait()

	totals := expect.Must(profile.KeyAverages())
	expect.Same(t, len(totals), 1)
	expect.Same(t, totals[0].Time > 0, true)
	totals[0].Time = 0
	expect.Same(t, totals[0], wick.OpTotals{Name: "exp", Calls: 4, AllocatedBytes: 48})
	expect.Same(t, strings.Contains(expect.Must(profile.Table()), "\nexp "), true)

	path := filepath.Join(t.TempDir(), "trace.json")
	expect.OK(t, profile.ExportChromeTrace(path))
	expect.Same(t, json.Valid(expect.Must(os.ReadFile(filepath.Clean(path)))), true)
}

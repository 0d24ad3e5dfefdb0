package wick

import (
	"runtime"
	"sync"
	"time"

	"example.com/wick/internal/abi"
)

// Profile records the time and memory that each op uses. Its zero value is an empty profile, in
// which any number of goroutines may record.
type Profile struct {
	once   sync.Once
	object *abi.Object
	err    error
}

// OpTotals holds the totals over all calls of one op. Its backward pass has a separate entry, with
// a name such as "linear backward".
type OpTotals struct {
	Name  string
	Calls int
	Time  time.Duration
	// AllocatedBytes is the total size of the tensors that the op allocated, including temporaries.
	AllocatedBytes int64
}

func (p *Profile) native() (*abi.Object, error) {
	if p == nil {
		return nil, abi.Fail(ErrValue, "the profile is nil")
	}
	p.once.Do(func() { p.object, p.err = abi.ProfileNew() })
	return p.object, p.err
}

// Record calls body, and adds its ops to the profile. A composite op's time includes the ops that
// it calls. On a GPU, it synchronises after each kernel. Like [NoGrad], it frees no tensors.
func (p *Profile) Record(body func() error) error {
	object, err := p.native()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(object)
	return abi.Block{Profile: object.Handle()}.Run(body)
}

// KeyAverages returns the totals of each op, the slowest first.
func (p *Profile) KeyAverages() ([]OpTotals, error) {
	object, err := p.native()
	if err != nil {
		return nil, err
	}
	names, handle, err := abi.ProfileKeyAverages(object)
	rows := wrap(handle, err)
	defer rows.Free()
	numbers := make([]float64, 3*len(names))
	if err := CopyValues(numbers, rows); err != nil {
		return nil, err
	}
	totals := make([]OpTotals, len(names))
	for i, name := range names {
		calls, seconds, bytes := numbers[3*i], numbers[3*i+1], numbers[3*i+2]
		totals[i] = OpTotals{name, int(calls), time.Duration(seconds * 1e9), int64(bytes)}
	}
	return totals, nil
}

// Table formats [Profile.KeyAverages] as a table, to print.
func (p *Profile) Table() (string, error) {
	object, err := p.native()
	if err != nil {
		return "", err
	}
	return abi.ProfileTable(object)
}

// ExportChromeTrace writes the first million calls as a trace that Perfetto opens.
func (p *Profile) ExportChromeTrace(path string) error {
	object, err := p.native()
	if err != nil {
		return err
	}
	return abi.ProfileExportChromeTrace(object, path)
}

package abi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/wick/internal/goroutine"
)

// Block says what a block changes. Zero values keep the enclosing block's settings.
type Block struct {
	// Name is the public function that opens it.
	Name string
	// FreesTensors makes the block a scope.
	FreesTensors bool
	Grad         GradMode
	Autocast     *Autocast
	SkipInit     bool
	// Context and Threads limit its calls.
	Context context.Context
	Threads int
	Stream  Handle
	Profile Handle
}

// GradMode is whether a block records gradients.
type GradMode int

// The modes that a block can set.
const (
	GradOff GradMode = iota + 1
	GradOn
)

// Autocast is a block's setting for one type of device. A DType of 0 turns autocast off.
type Autocast struct{ Device, DType int }

// settings is what all the blocks around some code amount to.
type settings struct {
	native CBlock
	limits []*limit
	// The place of the outermost block. A goroutine inherits none.
	place *place
	// The block that turned gradients off, if it was opened by another goroutine.
	inheritedGradOff string
	gradOff          string
}

var outside = settings{native: CBlock{GradEnabled: 1}}

// openBlock is a block that is running. Only its own goroutine touches it.
type openBlock struct {
	settings
	failures []*Error
	ownPlace place
}

// typeOfDevice returns the number of the engine's DeviceType.
func typeOfDevice(device int) int {
	switch {
	case device == -1:
		return 0
	case device >= 0:
		return 1
	}
	return 2
}

func (s *settings) apply(b *Block) {
	if b.Grad != 0 {
		s.native.GradEnabled = BoolOf(b.Grad == GradOn)
		s.gradOff, s.inheritedGradOff = b.Name, ""
	}
	if b.Autocast != nil {
		s.native.Autocast[typeOfDevice(b.Autocast.Device)] = b.Autocast.DType
	}
	if b.SkipInit {
		s.native.SkipInit = 1
	}
	if b.Profile != 0 {
		s.native.Profile = b.Profile
	}
	if b.Stream != 0 {
		s.native.Streams = spanOf(append(slices.Clip(s.native.Streams.view()), int64(b.Stream)))
	}
}

// Run calls body inside the block. It returns body's error, or the error that an accessor panicked
// with, or else the first error of a failed tensor that was never read.
func (b Block) Run(body func() error) error {
	if body == nil {
		return Fail(ErrValue, "the function is nil")
	}
	if err := LoadLibrary(); err != nil {
		return err
	}
	if b.Context == nil {
		return b.run(body)
	}
	if b.Context.Err() != nil {
		return fmt.Errorf("%w: %w", ErrCancelled, b.Context.Err())
	}
	err := b.run(body)
	if cause := b.Context.Err(); errors.Is(err, ErrCancelled) && cause != nil {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}

func (b *Block) run(body func() error) error {
	opened := &openBlock{settings: *effectiveSettings()}
	opened.apply(b)
	if b.FreesTensors {
		scope, err := goBeginScope()
		if err != nil {
			return err
		}
		opened.native.Scope = scope
		defer drainReleases()
		defer goEndScope(scope.Pointer())
	}
	isLimited := b.Threads > 0 || b.Context != nil && b.Context.Done() != nil
	if isLimited {
		own := newLimit(b.Context, b.Threads)
		opened.addLimit(own)
		defer own.lift()
	}
	isInherited := isLimited || b.Grad != 0 || b.Autocast != nil
	if isInherited {
		defer opened.bequeath(b.Name).End()
	}
	if isInherited || b.SkipInit || b.Stream != 0 || b.Profile != 0 {
		opened.native.ChangesThread = 1
	}
	return opened.run(func() error {
		if b.Stream != 0 || b.Profile != 0 {
			if err := goCheckBlock(); err != nil {
				return err
			}
		}
		return body()
	})
}

func (b *openBlock) run(body func() error) (err error) {
	if b.place == nil {
		b.place = &b.ownPlace
	}
	innermost := &ownState.Claim().block
	defer innermost.Store(innermost.Swap(b))
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			err = value
		default:
			panic(value)
		}
	}()
	if err := body(); err != nil {
		return err
	}
	for _, failure := range b.failures {
		if !Seen(failure) {
			return See(failure)
		}
	}
	return nil
}

// bequeath gives the goroutines that start from now on the modes and the limits of the block.
func (s *settings) bequeath(name string) goroutine.Bequest {
	passed := settings{
		native:           CBlock{GradEnabled: s.native.GradEnabled, Autocast: s.native.Autocast},
		limits:           s.limits,
		gradOff:          s.gradOff,
		inheritedGradOff: s.gradOff,
	}
	passed.native.ChangesThread = 1
	passed.applyLimits()
	return heritage.Set(name, passed)
}

// NoteFailure makes this goroutine's innermost block return the error, unless it is read first.
func NoteFailure(failure *Error) {
	state := ownState.Find()
	if state == nil || state.block.Load() == nil {
		return
	}
	b := state.block.Load()
	// Errors that have been read are dropped, so that a long loop of handled failures stays small.
	if len(b.failures) == cap(b.failures) {
		b.failures = slices.DeleteFunc(b.failures, Seen)
	}
	if n := len(b.failures); n == 0 || b.failures[n-1] != failure {
		b.failures = append(b.failures, failure)
	}
}

// IsGradEnabled reports whether this goroutine records ops.
func IsGradEnabled() bool { return effectiveSettings().native.GradEnabled != 0 }

// InheritedGradOff names the block that this goroutine was started in, if gradients are off because
// of it.
func InheritedGradOff() string {
	if IsGradEnabled() {
		return ""
	}
	return effectiveSettings().inheritedGradOff
}

// AutocastDType returns this goroutine's autocast dtype for a device, or 0 if autocast is off.
func AutocastDType(device int) int {
	return effectiveSettings().native.Autocast[typeOfDevice(device)]
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync/atomic"

	"example.com/wick"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

const width, classes = 32, 4

// network takes images of any size, and attends over their pixels.
type network struct {
	Stem      *nn.Sequential
	Attention *nn.TransformerEncoderLayer
	Head      *nn.Linear
}

func newNetwork() *network {
	return &network{
		Stem: nn.NewSequential(
			nn.NewConv2d(3, width, 3, wick.WithPadding(1)),
			nn.NewBatchNorm2d(width),
			nn.NewReLU(),
			nn.NewMaxPool2d(
				2,
			),
			nn.NewConv2d(width, width, 3, wick.WithPadding(1)),
			nn.NewMaxPool2d(2),
		),
		Attention: nn.NewTransformerEncoderLayer(
			width, 2, nn.WithDimFeedforward(64), nn.WithBatchFirst(true),
		),
		Head: nn.NewLinear(width, classes),
	}
}

func (n *network) Forward(x *wick.Tensor) *wick.Tensor {
	pixels := n.Stem.Forward(x).Flatten(wick.WithStartDim(2)).Transpose(1, 2)
	return n.Head.Forward(n.Attention.Forward(pixels).Mean(wick.WithDim(1)))
}

func someShape() wick.Shape { return wick.Shape{1 + rand.N(4), 3, 8 + rand.N(57), 8 + rand.N(57)} }

// service serves one model while it trains another, and periodically swaps in a copy of the trained
// one.
type service struct {
	model atomic.Pointer[network]

	learner   *network
	optimizer *optim.Optimizer
}

func newService() (s *service, err error) {
	s = &service{learner: newNetwork()}
	s.optimizer, err = optim.NewAdamW(nn.Parameters(s.learner))
	return s, errors.Join(err, s.publish())
}

// publish leaves the old model to the garbage collector, as a server must.
func (s *service) publish() error {
	fresh := newNetwork()
	if err := errors.Join(nn.Copy(fresh, s.learner), nn.ForInference(fresh)); err != nil {
		return err
	}
	s.model.Store(fresh)
	return nil
}

func (s *service) train(ctx context.Context) error {
	return wick.Cancellable(ctx, func() error {
		return wick.Scope(func() error {
			shape := someShape()
			labels := wick.RandInt(0, classes, shape[:1])
			loss := s.learner.Forward(wick.RandN(shape)).CrossEntropy(labels)
			return errors.Join(s.optimizer.ZeroGrad(), loss.Backward(), s.optimizer.Step())
		})
	})
}

// ServeHTTP classifies noise, of the shape that the query gives as its values of n.
func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var shape wick.Shape
	for _, text := range r.URL.Query()["n"] {
		size, _ := strconv.Atoi(text)
		shape = append(shape, size)
	}
	var answer []int64
	err := wick.Infer(r.Context(), func() (err error) {
		logits := s.model.Load().Forward(wick.RandN(shape))
		answer, err = wick.Values[int64](logits.ArgMax(wick.WithDim(1)))
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	fmt.Fprint(w, len(answer))
}

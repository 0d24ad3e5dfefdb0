package nn_test

import (
	"math"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func TestATiedWeightGetsBothGradientsAndCountsOnce(t *testing.T) {
	model := struct {
		Tokens *nn.Embedding
		Head   *nn.Linear
	}{nn.NewEmbedding(3, 2), nn.NewLinear(2, 3, nn.WithBias(false))}
	expect.OK(t, wick.Scope(func() error { return model.Head.SetWeight(model.Tokens.Weight()) }))
	expect.OK(t, nn.InitOnes(model.Tokens.Weight()))
	logits := model.Head.Forward(model.Tokens.Forward(wick.FromValues([]int{1})))
	expect.Values(t, logits, 2, 2, 2)
	expect.OK(t, logits.Sum().Backward())
	expect.Values(t, model.Head.Weight().Grad(), 1, 1, 4, 4, 1, 1)
	expect.Same(t, expect.Must(nn.Summary(model)), ""+
		"name    kind       parameters\n"+
		"tokens  Embedding           6\n"+
		"head    Linear              0  tied\n"+
		"6 parameters: 6 trainable, 0 frozen\n")

	expect.OK(t, nn.SetRequiresGrad(model.Head, false))
	trainable, frozen, err := nn.CountParameters(model)
	expect.OK(t, err)
	expect.Same(t, []int{trainable, frozen}, []int{0, 6})
	expect.Fails(
		t,
		model.Head.SetWeight(wick.Ones(wick.Shape{2})),
		wick.ErrShape,
		"cannot take its place",
	)
}

func TestAnLSTMStopsAtEachLength(t *testing.T) {
	lstm := nn.NewLSTM(2, 3, nn.WithBatchFirst(true), nn.WithBidirectional(true))
	x := wick.Ones(wick.Shape{2, 4, 2})
	output, h, c := lstm.Forward(x, nn.WithLengths(wick.FromValues([]int{4, 1})))
	expect.Same(
		t,
		[]wick.Shape{output.Shape(), h.Shape(), c.Shape()},
		[]wick.Shape{{2, 4, 6}, {2, 2, 3}, {2, 2, 3}},
	)
	expect.Values(t, output.Abs().Sum(wick.WithDim(2)).Gt(0), 1, 1, 1, 1, 1, 0, 0, 0)
	expect.OK(t, output.Sum().Backward())
	expect.Same(t, lstm.Parameter("weight_hh_l0_reverse").Grad().Shape(), wick.Shape{12, 3})

	expect.OK(t, wick.Scope(func() error {
		_, _, c := lstm.Forward(x, nn.WithH0(x))
		expect.Fails(t, c.Err(), wick.ErrShape, "h_0 must be [2, 2, 3]")
		return nil
	}))
}

func TestEachFamilyTakesItsArguments(t *testing.T) {
	x, row := wick.Ones(wick.Shape{3, 2, 4}), wick.Ones(wick.Shape{4})
	causal := wick.WithIsCausal(true)
	small := nn.WithDimFeedforward(8)
	encoder := nn.NewTransformerEncoder(
		nn.NewTransformerEncoderLayer(4, 2, small),
		2,
		nn.NewLayerNorm(4),
	)
	decoder := nn.NewTransformerDecoder(nn.NewTransformerDecoderLayer(4, 2, small), 2, nil)
	whole := nn.NewTransformer(
		nn.WithDModel(4),
		nn.WithNHead(2),
		small,
		wick.WithActivation(wick.ActivationGELU),
	)
	attended, weights := nn.NewMultiheadAttention(4, 2).
		Forward(x, x, x, causal, nn.WithNeedWeights(false))
	expect.Same(t, weights, nil)
	states, _ := nn.NewRNN(4, 4, nn.WithNonlinearity(nn.NonlinearityReLU)).Forward(x)
	for _, y := range []*wick.Tensor{
		attended,
		states,
		encoder.ForwardWith(x, causal),
		nn.NewSequential(encoder, nn.NewGELU()).Forward(x),
		decoder.Forward(x, x, nn.WithTgtIsCausal(true)),
		whole.Forward(x, x),
		nn.NewBilinear(4, 4, 4).Forward(x, x),
		nn.NewConv1d(2, 2, 3, wick.WithSamePadding(true), nn.WithPaddingMode(nn.PaddingModeReflect)).Forward(x),
		nn.NewConvTranspose1d(2, 2, 1, wick.WithStride(2)).ForwardToSize(x.Narrow(2, 0, 2), 4),
	} {
		expect.Same(t, y.Shape(), x.Shape())
	}

	_, c := nn.NewLSTMCell(4, 5).Forward(row, nil, nil)
	expect.Same(t, c.Shape(), wick.Shape{5})
	expect.Same(t, nn.NewGRUCell(4, 4).Forward(row, row).Shape(), wick.Shape{4})
	_, indices := nn.NewMaxPool1d(2).ForwardWithIndices(wick.FromValues([][]float32{{1, 3, 2, 0}}))
	expect.Values(t, indices, 1, 2)
	expect.Values(
		t,
		nn.NewL1Loss(wick.WithReduction(wick.ReductionSum)).Forward(row, row.Mul(3)),
		8,
	)
	expect.Values(t, nn.NewMarginRankingLoss(wick.WithMargin(2)).Forward(row, row, row), 2)
	expect.Fails(t, nn.NewTransformerEncoder(nil, 2, nil).Err(), wick.ErrValue, "Layer is nil")
}

func TestInitialisersFillAParameter(t *testing.T) {
	weight := nn.NewLinear(3, 2).Weight()
	expect.OK(t, nn.InitEye(weight))
	expect.Values(t, weight, 1, 0, 0, 0, 1, 0)
	expect.OK(t, nn.InitUniform(weight, nn.WithA(5), nn.WithB(6)))
	expect.Values(t, weight.Floor(), 5, 5, 5, 5, 5, 5)
	expect.OK(
		t,
		nn.InitKaimingUniform(
			weight,
			nn.WithFanMode(nn.FanOut),
			nn.WithNonlinearity(nn.NonlinearityReLU),
		),
	)
	expect.Values(t, weight.Abs().Lt(math.Sqrt(3)), 1, 1, 1, 1, 1, 1)
	expect.Same(t, expect.Must(nn.CalculateGain(nn.NonlinearityLeakyReLU, nn.WithParam(1))), 1)
	expect.Fails(t, nn.InitDirac(weight), wick.ErrShape, "3 to 5 dimensions")
}

func TestAQuantizedLayerKeepsItsAnswersAndLosesItsWeightAsAParameter(t *testing.T) {
	model := nn.NewSequential(nn.NewLinear(20, 3), nn.NewTanh())
	x := wick.Ones([]int{2, 20})
	before := model.Forward(x)
	expect.OK(t, nn.Quantize(model, wick.Int8))
	expect.Same(t, expect.Must(nn.StateDict(model))["0.weight"].DType(), wick.Int8)
	expect.Same(t, len(nn.Parameters(model)), 1)
	// Each of 20 weights moves by at most half a step, of 1 / sqrt(20) / 127.
	change := expect.Must(wick.Item[float64](model.Forward(x).Sub(before).Abs().Max()))
	expect.Same(t, change < 0.018, true)
}

func TestABlockFormatNamesItsWeight(t *testing.T) {
	model := nn.NewSequential(nn.NewEmbedding(5, 32), nn.NewLinear(32, 3))
	ids := wick.FromValues([]int64{4, 0})
	before := model.Forward(ids)
	expect.OK(t, nn.Quantize(model, wick.BlockFormatQ6_K))
	// A block of Q6_K has 256 weights, so rows of 32 take Q8_0.
	state := expect.Must(nn.StateDict(model))
	expect.Same(t, state["0.weight_q8_0"].DType(), wick.Uint8)
	expect.Same(t, state["1.weight_q8_0"].DType(), wick.Uint8)
	change := expect.Must(wick.Item[float64](model.Forward(ids).Sub(before).Abs().Max()))
	expect.Same(t, change < 0.03, true)
	expect.Fails(
		t,
		nn.Quantize(model, wick.BlockFormat(4)),
		wick.ErrValue,
		`"4" is no block format`,
	)
}

func TestAForwardHookSeesAndReplacesAnOutputInsideASequence(t *testing.T) {
	layer := nn.NewLinear(2, 1, nn.WithBias(false))
	expect.OK(t, layer.Weight().SetValues(1, -2))
	model, x := nn.NewSequential(layer, nn.NewReLU()), wick.Ones(wick.Shape{2})
	hook := expect.Must(
		layer.RegisterForwardHook(func(in []*wick.Tensor, out *wick.Tensor) *wick.Tensor {
			expect.Values(t, in[0], 1, 1)
			return out.Neg()
		}),
	)
	y := model.Forward(x)
	expect.Values(t, y, 1)
	hook.Remove()
	expect.Values(t, model.Forward(x), 0)

	expect.OK(t, y.Backward())
	expect.Values(t, layer.Weight().Grad(), -1, -1)
	expect.OK(t, nn.ZeroGrad(model))
	expect.Same(t, layer.Weight().Grad(), nil)
}

func TestSkipInitDrawsNothing(t *testing.T) {
	generator := wick.NewGenerator(1)
	build := func() error { return nn.NewLinear(4, 4, wick.WithGenerator(generator)).Err() }
	expect.OK(t, nn.SkipInit(build))
	expect.Same(t, expect.Must(generator.State()).Offset, 0)
	expect.OK(t, build())
	expect.Same(t, expect.Must(generator.State()).Offset > 0, true)
}

func TestAnErrorPointsToTheCallersLine(t *testing.T) {
	model := nn.NewSequential(nn.NewLinear(2, 1))
	expect.Fails(t, model.Forward(wick.Eye(3, 3)).Err(), wick.ErrShape, "(layers_test.go:")
	expect.Fails(t, nn.Load(model, "absent"), wick.ErrIO, "(layers_test.go:")
}

func TestLocalResponseNormTakesItsOptions(t *testing.T) {
	norm := nn.NewLocalResponseNorm(1, wick.WithAlpha(0.5), wick.WithBeta(1), wick.WithK(2))
	expect.Values(t, norm.Forward(wick.FromValues([][][]float32{{{2}, {0}}})), 0.5, 0)
}

package distributed_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/distributed"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// It runs alone, and then on two ranks through the test after it.
func TestOnEachRank(t *testing.T) {
	expect.OK(t, distributed.InitProcessGroup())
	rank, ranks := distributed.Rank(), float64(distributed.WorldSize())
	t.Log("ranks:", ranks)
	expect.Same(t, distributed.LocalRank(), rank)
	own := func() *wick.Tensor { return wick.FromValues([]float32{float32(rank + 1)}) }

	x := own()
	expect.OK(t, distributed.AllReduce(x, distributed.Avg))
	expect.Values(t, x, (ranks+1)/2)
	x = own()
	expect.OK(t, distributed.Broadcast(x, 0))
	expect.Values(t, x, 1)
	all := distributed.AllGather(own())
	expect.Values(t, distributed.ReduceScatter(all, distributed.Max), float64(rank+1))
	expect.Fails(t, distributed.AllReduce(x, 9), wick.ErrValue, "9 is not the code of a reduction")
	expect.OK(t, distributed.Barrier())

	model := &struct{ Scale *wick.Tensor }{nn.NewParameter(own())}
	parallel := expect.Must(distributed.NewDataParallel(model))
	defer parallel.Free()
	expect.Values(t, model.Scale, 1)
	// With two ranks, the gradients 1 and 2 have the weights 1 and 3.
	expect.OK(t, parallel.Backward(model.Scale.Mul(own()).Sum(), float64(2*rank+1)))
	expect.Values(t, model.Scale.Grad(), 1+0.75*(ranks-1))
	expect.OK(t, parallel.BroadcastBuffers())

	// A forward pass that fails on one rank fails the call on all, and none of them steps.
	optimizer := expect.Must(optim.NewSGD(nn.Parameters(model)))
	loss := func() *wick.Tensor { return model.Scale.Reshape(1 + max(0, 1-rank)).Sum() }
	expect.Same(t, parallel.Backward(loss(), 1) != nil, true)
	expect.Fails(t, optimizer.Step(), wick.ErrAutograd, "Backward has failed")
	expect.Values(t, model.Scale, 1)
	expect.Same(t, distributed.AllReduce(loss(), distributed.Sum) != nil, true)
	expect.OK(t, distributed.Barrier())
	expect.OK(t, distributed.DestroyProcessGroup())
}

// It starts itself again, as one of two tasks that has never joined the other.
func TestOneOfSeveralTasksCannotWorkAlone(t *testing.T) {
	if os.Getenv("PMI_SIZE") == "" {
		t.Setenv("PMI_SIZE", "2")
		printed, err := exec.Command(os.Args[0], "-test.run="+t.Name()).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
		return
	}
	model := nn.NewLinear(1, 1)
	loss := model.Forward(wick.Ones(wick.Shape{1})).Sum()
	parallel := expect.Must(distributed.NewDataParallel(model))
	expect.Fails(t, parallel.Backward(loss, 1), wick.ErrValue, "call init_process_group first")
	expect.Fails(t, distributed.Barrier(), wick.ErrValue, "call init_process_group first")
	expect.Fails(t, distributed.InitProcessGroup(), wick.ErrDevice, "PMI_SIZE=2")
}

func TestUnderMPI(t *testing.T) {
	_, noLauncher := exec.LookPath("mpirun")
	_, noPlugin := os.Stat(filepath.Join(os.Getenv("WICK_PLUGIN_DIR"), "libwick_mpi.so"))
	if noLauncher != nil || noPlugin != nil {
		t.Skip("there is no mpirun, or no MPI plug-in")
	}
	t.Setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
	t.Setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
	words := []string{"--oversubscribe", "-n", "2", os.Args[0], "-test.v", "-test.run=EachRank"}
	printed, err := exec.Command("mpirun", words...).CombinedOutput()
	if err != nil || strings.Count(string(printed), "ranks: 2") != 2 {
		t.Fatalf("%v\n%s", err, printed)
	}
}

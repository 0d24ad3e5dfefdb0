package distributed_test

import (
	"fmt"
	"log"

	"example.com/wick"
	"example.com/wick/distributed"
)

// Under mpirun, each process is one rank. Started alone, it is a world of one.
func ExampleAllReduce() {
	if err := distributed.InitProcessGroup(); err != nil {
		log.Fatal(err)
	}
	defer distributed.DestroyProcessGroup() //nolint:errcheck // The work is done by then.
	loss := wick.FromValues([]float32{3})
	fmt.Println(distributed.AllReduce(loss, distributed.Avg), loss)
	// Output: <nil> tensor([3.])
}

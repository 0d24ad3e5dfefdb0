// Command soak serves requests of changing shapes on the loopback address while it trains, and
// fails if its memory, its threads or its handles grow.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wick"
)

const samples, mostRounds = 60, 100_000_000

// ask makes one request. One in twenty has a bad shape, and one in twenty is cancelled.
func ask(ctx context.Context, server *httptest.Server) error {
	shape, kind := someShape(), rand.N(20)
	want := http.StatusOK
	switch kind {
	case 0:
		shape[1], want = 5, http.StatusUnprocessableEntity
	case 1:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, rand.N(time.Millisecond))
		defer cancel()
	}
	url := fmt.Sprintf(
		"%s/?n=%d&n=%d&n=%d&n=%d",
		server.URL,
		shape[0],
		shape[1],
		shape[2],
		shape[3],
	)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := server.Client().Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err == nil &&
		(response.StatusCode != want || kind != 0 && string(body) != strconv.Itoa(shape[0])) {
		err = fmt.Errorf("%v gave %s: %s", shape, response.Status, body)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

var gauges = []string{"resident kB", "threads", "handles"}

func readGauges() (values []int) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		log.Fatal(err)
	}
	for _, found := range regexp.MustCompile(`(?:VmRSS|Threads):\s+(\d+)`).FindAllSubmatch(status, -1) {
		number, _ := strconv.Atoi(string(found[1]))
		values = append(values, number)
	}
	// Old models are left to the garbage collector, so memory is measured after a collection.
	runtime.GC()
	time.Sleep(50 * time.Millisecond)
	stats, err := wick.ReadMemoryStats(wick.CPU)
	if err != nil {
		log.Fatal(err)
	}
	return append(values, stats.LiveHandles)
}

// grew compares the medians of the second quarter and the last. The first is for warming up.
func grew(name string, history []int, slack int) bool {
	const quarter = samples / 4
	early := slices.Sorted(slices.Values(history[quarter : 2*quarter]))[quarter/2]
	late := slices.Sorted(slices.Values(history[3*quarter:]))[quarter/2]
	fmt.Printf("%s: %d, then %d, and at most %d\n", name, early, late, slices.Max(history))
	return late > early+early/20+slack
}

func main() {
	duration := flag.Duration("for", time.Hour, "how long it runs")
	pause := flag.Duration("pause", 0, "the rest after each request and each step")
	clients := flag.Int("clients", 64, "how many requests are made at once")
	flag.Parse()
	s, err := newService()
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(s)
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = *clients
	ctx, stop := context.WithCancel(context.Background())

	var workers sync.WaitGroup
	repeat := func(count *atomic.Int64, work func() error) {
		defer workers.Done()
		for ctx.Err() == nil && count.Add(1) < mostRounds {
			if err := work(); err != nil && ctx.Err() == nil {
				log.Fatal(err)
			}
			time.Sleep(*pause)
		}
	}
	var requests, steps atomic.Int64
	workers.Add(*clients + 1)
	for range *clients {
		go repeat(&requests, func() error { return ask(ctx, server) })
	}
	go repeat(&steps, func() error {
		if steps.Load()%20 == 0 {
			return s.publish()
		}
		return s.train(ctx)
	})

	history := make([][]int, len(gauges))
	for range samples {
		time.Sleep(*duration / samples)
		values := readGauges()
		log.Println(requests.Load(), "requests,", steps.Load(), "steps,", gauges, values)
		for i, value := range values {
			history[i] = append(history[i], value)
		}
	}
	stop()
	workers.Wait()
	server.Close()

	// Go adds a thread now and then, and the requests in flight hold handles.
	failed := false
	for i, slack := range []int{0, 2, 100} {
		failed = grew(gauges[i], history[i], slack) || failed
	}
	if failed {
		log.Fatal("something grew")
	}
}

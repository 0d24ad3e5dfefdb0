package main

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"example.com/wick"
	"example.com/wick/models"
)

const callers = 16

func peakMemory() float64 {
	status := must(os.ReadFile("/proc/self/status"))
	kilobytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]
	return 1024 * float64(must(strconv.Atoi(string(kilobytes))))
}

// serving writes one answer to the file of results, and returns its growth in memory.
func serving(ids *wick.Tensor, results string) (growth float64, run func(int)) {
	idle := peakMemory()
	bert := must(models.BertFromPretrained("sentence-transformers/all-MiniLM-L6-v2"))
	request := func(use func(hidden *wick.Tensor) error) {
		check(wick.Infer(context.Background(), func() error {
			hidden, _ := bert.Forward(ids)
			return use(hidden)
		}))
	}
	request(func(hidden *wick.Tensor) error {
		return wick.Save(map[string]*wick.Tensor{"y": hidden}, results)
	})
	return peakMemory() - idle, func(count int) {
		var taken atomic.Int64
		var done sync.WaitGroup
		for range callers {
			done.Add(1)
			go func() {
				defer done.Done()
				for taken.Add(1) <= int64(count) {
					request((*wick.Tensor).Err)
				}
			}()
		}
		done.Wait()
	}
}

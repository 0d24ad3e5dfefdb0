package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/wick/models"
)

// serveChat reads numbers of callers. For each, it has that many ask a short question at once, and
// prints the seconds for each token of their replies.
func serveChat(model string) {
	const replyTokens = 64
	generator := must(models.TextGeneratorFromPretrained(model))
	for asked, callers := 0, 0; ; {
		if _, err := fmt.Scan(&callers); err != nil {
			return
		}
		var replies sync.WaitGroup
		start := time.Now()
		for range callers {
			asked++
			question := []models.Message{
				{Role: "user", Content: fmt.Sprint(asked, " is which kind of number?")},
			}
			replies.Go(func() {
				// Each reply has the same length, even if the model would end it sooner.
				must(generator.Chat(context.Background(), question,
					models.WithMinTokens(replyTokens), models.WithMaxTokens(replyTokens)))
			})
		}
		replies.Wait()
		fmt.Println(time.Since(start).Seconds() / float64(callers*replyTokens))
	}
}

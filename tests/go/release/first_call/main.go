// This program loads the library, runs an op, and prints how many milliseconds the loading took.
// If either fails, it prints the error instead.
package main

import (
	"fmt"
	"os"
	"time"

	"example.com/wick"
)

func main() {
	start := time.Now()
	err := wick.LoadLibrary()
	loading := time.Since(start)
	if err == nil {
		err = wick.Eye(1, 1).Err()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Printf("%.1f\n", loading.Seconds()*1000)
}

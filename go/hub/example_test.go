package hub_test

import (
	"context"
	"fmt"
	"log"

	"example.com/wick/hub"
)

func ExampleDownload() {
	show := func(p hub.Progress) { log.Printf("%s: %d of %d bytes", p.File, p.Done, p.Total) }
	const name = "sentence-transformers/all-MiniLM-L6-v2"
	folder, err := hub.Download(context.Background(), name, hub.WithProgress(show))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(folder)
}

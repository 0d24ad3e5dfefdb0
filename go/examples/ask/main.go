// Command ask answers questions from the .txt and .md files of a folder. An embedder finds passages
// that are near a question, a reranker orders them, and a third model marks the answer in the best.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path"
	"strings"

	"example.com/wick"
	"example.com/wick/hub"
	"example.com/wick/models"
	"example.com/wick/tokenizer"
)

// folders has the folder of each model.
type folders struct{ embedder, reranker, answerer string }

// must ends the command on an error. A server would return it instead.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// split cuts the documents into overlapping passages, and also returns the file of each.
func split(documents fs.FS, words *tokenizer.Tokenizer) (passages, files []string) {
	err := fs.WalkDir(documents, ".", func(file string, entry fs.DirEntry, err error) error {
		kind := strings.ToLower(path.Ext(file))
		if err != nil || entry.IsDir() || kind != ".txt" && kind != ".md" {
			return err
		}
		text := string(must(fs.ReadFile(documents, file)))
		windows, err := words.Split(text, tokenizer.WithMaxTokens(128))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		for _, window := range windows {
			passages, files = append(passages, text[window.Start:window.End]), append(files, file)
		}
		return nil
	})
	if err != nil || len(passages) == 0 {
		log.Fatal(cmp.Or[any](err, "the folder has no .txt or .md file with text in it"))
	}
	return passages, files
}

// best returns the indices of the highest scores, from the highest down.
func best(scores *wick.Tensor, count int) []int64 {
	_, indices := scores.TopK(min(count, scores.Numel()))
	return must(wick.Values[int64](indices))
}

func ask(ctx context.Context, from folders, folder string, questions []string, out io.Writer) {
	embedder := must(models.EmbedderFromPretrained(from.embedder))
	reranker := must(models.RerankerFromPretrained(from.reranker))
	answerer := must(models.QuestionAnswererFromPretrained(from.answerer))
	passages, files := split(os.DirFS(folder), must(embedder.Tokenizer()))
	vectors := wick.FromValues(must(embedder.Embed(ctx, passages)))

	for _, question := range questions {
		// The vectors have length 1, so their dot product is the cosine similarity.
		asked := wick.FromValues(must(embedder.Embed(ctx, []string{question}))[0])
		// The reranker judges better but runs once for each pair, so it sees only the nearest.
		var near, sources []string
		for _, i := range best(vectors.MatMul(asked), 20) {
			near, sources = append(near, passages[i]), append(sources, files[i])
		}
		scores := must(reranker.Rerank(ctx, question, near))
		ranked := best(wick.FromValues(scores), 3)
		answer := must(answerer.Answer(ctx, question, near[ranked[0]]))

		fmt.Fprintf(out, "%s\nAnswer: %s (%.2f)\n\n", question, answer.Text, answer.Score)
		for _, i := range ranked {
			line := strings.Join(strings.Fields(near[i]), " ")
			fmt.Fprintf(out, "%s (%.1f): %s\n\n", sources[i], scores[i], line)
		}
	}
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: ask FOLDER QUESTION...")
	}
	ctx := context.Background()
	from := folders{
		must(hub.Download(ctx, "sentence-transformers/all-MiniLM-L6-v2")),
		must(hub.Download(ctx, "cross-encoder/ms-marco-MiniLM-L6-v2")),
		must(hub.Download(ctx, "distilbert/distilbert-base-cased-distilled-squad")),
	}
	ask(ctx, from, os.Args[1], os.Args[2:], os.Stdout)
}

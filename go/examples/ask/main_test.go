package main

import (
	"fmt"
	"strings"
	"testing"

	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
)

func TestTheAnswerIsFromThePassageThatRanksFirst(t *testing.T) {
	from := folders{
		tiny.Embedder(t),
		tiny.Folder(t, tiny.Bert, models.WithHeadLabels("score")),
		tiny.Folder(t, tiny.Bert, models.WithHead(models.HeadQuestionAnswering)),
	}
	documents := map[string]string{"one.txt": "a a b", "deep/two.MD": "c d", "three.png": "\xff"}
	var out strings.Builder
	ask(t.Context(), from, tiny.With(t, t.TempDir(), documents), []string{"a f"}, &out)

	files := []string{"one.txt", "deep/two.MD"}
	score := func(file string) float32 {
		reranker := must(models.RerankerFromPretrained(from.reranker))
		return must(reranker.Rerank(t.Context(), "a f", []string{documents[file]}))[0]
	}
	if score(files[0]) < score(files[1]) {
		files[0], files[1] = files[1], files[0]
	}
	answerer := must(models.QuestionAnswererFromPretrained(from.answerer))
	answer := must(answerer.Answer(t.Context(), "a f", documents[files[0]]))
	want := fmt.Sprintf("a f\nAnswer: %s (%.2f)\n\n", answer.Text, answer.Score)
	for _, file := range files {
		want += fmt.Sprintf("%s (%.1f): %s\n\n", file, score(file), documents[file])
	}
	expect.Same(t, out.String(), want)
}

package models_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/optim"
	"example.com/wick/vision"
)

func smallViT() *models.ViT {
	return expect.Must(models.NewViT(
		wick.With("hidden_size", 8), wick.With("num_hidden_layers", 1),
		wick.With("num_attention_heads", 2), wick.With("intermediate_size", 8),
		wick.With("image_size", 8), wick.With("patch_size", 4),
		wick.WithNumClasses(3), wick.WithGenerator(wick.NewGenerator(1)),
	))
}

func pictureModelFolder(t *testing.T, model any, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	expect.OK(
		t,
		wick.Save(expect.Must(nn.StateDict(model)), filepath.Join(folder, "model.safetensors")),
	)
	for name, text := range files {
		expect.OK(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func TestAResNetIsLoadedAndFineTuned(t *testing.T) {
	seed := wick.WithGenerator(wick.NewGenerator(1))
	saved := expect.Must(models.NewResNet("resnet18", wick.WithNumClasses(5), seed))
	config := map[string]string{"config.json": `{"architecture": "resnet18", "num_classes": 5}`}
	folder := pictureModelFolder(t, saved, config)
	resnet := expect.Must(models.ResNetFromPretrained(folder))
	x := wick.RandN(wick.Shape{2, 3, 8, 8}, seed)
	expect.OK(t, nn.Eval(saved))
	expect.Same(t, expect.Must(resnet.Forward(x).Equal(saved.Forward(x))), true)
	expect.Same(t, resnet.Features(x).Shape(), wick.Shape{2, 512})

	expect.OK(t, nn.SetRequiresGrad(resnet, false))
	expect.OK(t, resnet.ResetClassifier(2, seed))
	trainable, _, err := nn.CountParameters(resnet)
	expect.OK(t, err)
	expect.Same(t, trainable, 513*2)
	adam := expect.Must(optim.NewAdam(nn.Parameters(resnet)))
	loss := func() *wick.Tensor { return resnet.Forward(x).CrossEntropy(wick.FromValues([]int64{0, 1})) }
	before := loss()
	expect.OK(t, before.Backward())
	expect.OK(t, adam.Step())
	expect.Values(t, loss().Lt(before), 1)

	expect.Fails(t, expect.Err(models.ViTFromPretrained(folder)), wick.ErrFormat, "architecture")
	expect.Fails(
		t,
		expect.Err(models.NewResNet("resnet18", wick.With("layers", []int{1}))),
		wick.ErrValue,
		"four numbers",
	)
}

func TestGoroutinesShareAnImageClassifier(t *testing.T) {
	folder := pictureModelFolder(t, smallViT(), map[string]string{
		"config.json": `{"model_type": "vit", "hidden_size": 8, "num_hidden_layers": 1,
			"num_attention_heads": 2, "intermediate_size": 8, "image_size": 8, "patch_size": 4,
			"num_labels": 3}`,
		"preprocessor_config.json": `{"size": 8}`,
		"labels.txt":               "ant\nbee\ncat\n",
	})
	labels := models.WithLabels(filepath.Join(folder, "labels.txt"))
	classifier := expect.Must(models.ImageClassifierFromPretrained(folder, labels))
	expect.Same(t, classifier.Labels(), []string{"ant", "bee", "cat"})

	picture := wick.FromValues([][][]uint8{{{0, 255}, {90, 7}}})
	input := expect.Must(vision.PreprocessingFromPretrained(folder)).Apply(picture).Unsqueeze(0)
	vit := expect.Must(models.ViTFromPretrained(folder))
	want := expect.Must(wick.Values[float32](vit.Forward(input).Softmax(1)))
	var group sync.WaitGroup
	for range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			best := expect.Must(classifier.Classify(t.Context(), picture, wick.With("top_k", 2)))
			expect.Same(t, len(best), 2)
			expect.Same(t, best[0].Probability, max(want[0], want[1], want[2]))
			index := best[1].Index
			expect.Same(
				t,
				best[1],
				models.Prediction{
					Index:       index,
					Label:       classifier.Labels()[index],
					Probability: want[index],
				},
			)
		}()
	}
	group.Wait()

	expect.OK(t, vit.ResetClassifier(0))
	expect.Same(t, expect.Must(vit.Forward(input).Equal(vit.Features(input))), true)
	classifier.Free()
	expect.Fails(t, expect.Err(classifier.Classify(t.Context(), picture)), wick.ErrFreed, "")
}

func TestAPretrainedNetworkIsNotCopiedInSilence(t *testing.T) {
	model := struct{ Backbone *models.ViT }{smallViT()}
	expect.Fails(t, expect.Err(nn.DeepCopy(model)), wick.ErrValue, "load it again")
}

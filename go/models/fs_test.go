package models_test

import (
	"archive/zip"
	"bytes"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"weak"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
	"example.com/wick/tokenizer"
	"example.com/wick/vision"
)

//go:embed testdata
var embedded embed.FS

const weightsInFS = "m/model.safetensors"

// inMemory returns a file system that has the files of a folder in its folder "m".
func inMemory(folder string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, entry := range expect.Must(os.ReadDir(folder)) {
		contents := expect.Must(os.ReadFile(filepath.Join(folder, entry.Name())))
		files["m/"+entry.Name()] = &fstest.MapFile{Data: contents}
	}
	return files
}

func zipped(t *testing.T, files fstest.MapFS, method uint16) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, file := range files {
		entry := expect.Must(writer.CreateHeader(&zip.FileHeader{Name: name, Method: method}))
		expect.Must(entry.Write(file.Data))
	}
	expect.OK(t, writer.Close())
	return archive.Bytes()
}

func unzip(archive []byte) *zip.Reader {
	return expect.Must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))
}

// rerouted is a file system with nothing but Open, in which one file's bytes come from a reader.
type rerouted struct {
	files  fs.FS
	name   string
	reader io.Reader
}

type reroutedFile struct {
	fs.File
	reader io.Reader
}

func (f reroutedFile) Read(to []byte) (int, error) { return f.reader.Read(to) }

func (r rerouted) Open(name string) (fs.File, error) {
	file, err := r.files.Open(name)
	if err == nil && name == r.name {
		file = reroutedFile{file, r.reader}
	}
	return file, err
}

// forbidden refuses to open anything.
type forbidden struct{}

func (forbidden) Open(string) (fs.File, error) { return nil, fs.ErrPermission }

func bertFolder(t *testing.T) string {
	t.Helper()
	return textFolder(t, bertConfig, expect.Must(models.NewBert(bertConfig)))
}

func TestAnEmbedderFromAnyFSGivesTheSameBits(t *testing.T) {
	folder := bertFolder(t)
	vectors := func(name string, from models.EmbedderFromPretrainedOption) [][]float32 {
		mean := models.WithPooling(models.PoolingMean)
		embedder := expect.Must(models.EmbedderFromPretrained(name, mean, from))
		return expect.Must(embedder.Embed(t.Context(), []string{"a b c", "d"}))
	}
	want, files := vectors(folder, nil), inMemory(folder)
	expect.Same(t, vectors(".", models.WithFS(os.DirFS(folder))), want)
	expect.Same(t, vectors("m", models.WithFS(files)), want)
	expect.Same(t, vectors("m", models.WithFS(unzip(zipped(t, files, zip.Deflate)))), want)

	files["m/pytorch_model.bin"] = &fstest.MapFile{Data: []byte("another format")}
	unread := rerouted{files, "m/pytorch_model.bin", iotest.ErrReader(errors.New("not needed"))}
	expect.Same(t, vectors("m", models.WithFS(unread)), want)
}

func TestTextNetworksLoadFromAnFS(t *testing.T) {
	ids := wick.FromValues([][]int64{{1, 2, 3}})
	folder := bertFolder(t)
	files := models.WithFS(inMemory(folder))
	got, _ := expect.Must(models.BertFromPretrained("m", files)).Forward(ids)
	want, _ := expect.Must(models.BertFromPretrained(folder)).Forward(ids)
	expect.Same(t, expect.Must(got.Equal(want)), true)

	folder = textFolder(t, llamaConfig, expect.Must(models.NewCausalLM(llamaConfig)))
	files = models.WithFS(inMemory(folder))
	want = expect.Must(models.CausalLMFromPretrained(folder)).Forward(ids)
	got = expect.Must(models.CausalLMFromPretrained("m", files)).Forward(ids)
	expect.Same(t, expect.Must(got.Equal(want)), true)
	got = expect.Must(models.TextGeneratorFromPretrained("m", files)).Model().Forward(ids)
	expect.Same(t, expect.Must(got.Equal(want)), true)
}

func TestPictureNetworksLoadFromAnFS(t *testing.T) {
	folder := pictureModelFolder(t, smallViT(), map[string]string{
		"config.json": `{"model_type": "vit", "hidden_size": 8, "num_hidden_layers": 1,
			"num_attention_heads": 2, "intermediate_size": 8, "image_size": 8, "patch_size": 4,
			"num_labels": 3}`,
		"preprocessor_config.json": `{"size": 8, "image_mean": [0.1, 0.2, 0.3]}`,
		"labels.txt":               "ant\nbee\ncat\n",
	})
	files := inMemory(folder)
	from := models.WithFS(files)
	expect.Same(t, expect.Must(vision.PreprocessingFromPretrained("m", vision.WithFS(files))),
		expect.Must(vision.PreprocessingFromPretrained(folder)))
	x := wick.RandN(wick.Shape{1, 3, 8, 8})
	got := expect.Must(models.ViTFromPretrained("m", from)).Forward(x)
	want := expect.Must(models.ViTFromPretrained(folder)).Forward(x)
	expect.Same(t, expect.Must(got.Equal(want)), true)
	expect.Fails(t, expect.Err(models.ResNetFromPretrained("m", from)), wick.ErrFormat,
		"m/config.json: model_type")

	labels := models.WithLabels("m/labels.txt")
	classifier := expect.Must(models.ImageClassifierFromPretrained("m", from, labels))
	expect.Same(t, classifier.Labels(), []string{"ant", "bee", "cat"})
	_, err := models.ImageClassifierFromPretrained("m", from, models.WithLabels("none.txt"))
	expect.Fails(t, err, fs.ErrNotExist, "none.txt")
}

func TestAnEmbeddedFolderLoadsUnlessGoLeftItOut(t *testing.T) {
	letters := expect.Must(tokenizer.FromPretrained("testdata/letters", tokenizer.WithFS(embedded)))
	expect.Same(t, expect.Must(letters.Encode("b a")).InputIDs, []int64{2, 1})
	// This folder is on disk, where the call must not look.
	_, err := vision.PreprocessingFromPretrained("testdata/_hidden", vision.WithFS(embedded))
	expect.Fails(t, err, fs.ErrNotExist, "has no config.json: go:embed leaves out")
}

func TestABadFSNamesTheFileAndTheCause(t *testing.T) {
	files := inMemory(bertFolder(t))
	weights := files[weightsInFS].Data
	load := func(name string, files fs.FS) error {
		return expect.Err(models.BertFromPretrained(name, models.WithFS(files)))
	}
	reading := func(reader io.Reader) error { return load("m", rerouted{files, weightsInFS, reader}) }

	expect.Fails(t, load("m", nil), wick.ErrValue, "the file system is nil")
	expect.Fails(t, load("m", (*zip.Reader)(nil)), wick.ErrValue, "the file system is nil")
	for _, name := range []string{"", "./m", "m/", "/m", "../m"} {
		expect.Fails(t, load(name, files), fs.ErrInvalid, `"`+name+`" is no valid path`)
	}
	expect.Fails(t, load("m", forbidden{}), fs.ErrPermission, "cannot read m/config.json")
	broken := errors.New("the medium is broken")
	expect.Fails(t, reading(iotest.ErrReader(broken)), broken, weightsInFS+": the medium is broken")
	expect.Fails(t, reading(iotest.ErrReader(broken)), wick.ErrIO, weightsInFS)
	expect.Fails(t, reading(bytes.NewReader(weights[:99])), wick.ErrFormat,
		weightsInFS+" is cut off after 99 of")
	expect.Fails(t, reading(io.MultiReader(bytes.NewReader(weights), strings.NewReader("x"))),
		wick.ErrIO, weightsInFS+": it has more than")

	archive := zipped(t, files, zip.Store)
	archive[bytes.Index(archive, weights)+len(weights)-1] ^= 1
	expect.Fails(t, load("m", unzip(archive)), zip.ErrChecksum, weightsInFS)

	files[weightsInFS] = &fstest.MapFile{Data: []byte("version https://git-lfs.github.com/spec/v1")}
	expect.Fails(t, load("m", files), wick.ErrFormat, "Git LFS pointer")
	files[weightsInFS] = &fstest.MapFile{Mode: fs.ModeDir}
	expect.Fails(t, load("m", files), wick.ErrIO, weightsInFS+": it is not a regular file")

	delete(files, weightsInFS)
	err := load("m", files)
	expect.Fails(t, err, wick.ErrIO, "the folder m has no model.safetensors")
	var own *fs.PathError
	if !errors.Is(err, fs.ErrNotExist) || !errors.As(err, &own) || own.Path != weightsInFS {
		t.Errorf("%v has the cause %v", err, own)
	}
}

func TestAModelDoesNotKeepItsFS(t *testing.T) {
	files := &rerouted{files: inMemory(bertFolder(t))}
	reference := weak.Make(files)
	bert := expect.Must(models.BertFromPretrained("m", models.WithFS(files)))
	runtime.GC()
	if reference.Value() != nil {
		t.Error("the file system is still reachable")
	}
	hidden, _ := bert.Forward(wick.FromValues([][]int64{{1, 2}}))
	expect.Same(t, hidden.Shape(), wick.Shape{1, 2, 8})
}

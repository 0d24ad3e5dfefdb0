"""Trains on folders of pictures, and predicts from pictures."""

import csv
import json
import random
import shutil
import struct

from running import Page, ProgramTest, png

CLASSES = ("<u>left & 'é'", "right")


def picture(side, noise):
    """Bright on one side, so a model that trains on mirror images could learn nothing."""
    width, height = noise.randrange(20, 40), noise.randrange(20, 40)
    return png(
        width, height, lambda x, _: (200 * (2 * x // width == side) + noise.randrange(50), 90, 30)
    )


class Pictures(ProgramTest):
    QUICK = ("--epochs", "8", "--size", "16")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write_pictures("sides", 20)
        cls.trained = cls.wick("train", "--data", "sides", "--out", "cnn", *cls.QUICK)
        cls.samples = [f"sides/{name}/0.png" for name in CLASSES]

    @classmethod
    def write_pictures(cls, root, count):
        noise = random.Random(0)
        for side, name in enumerate(CLASSES):
            folder = cls.folder / root / name
            folder.mkdir(parents=True)
            (folder / "notes.txt").write_text("not a picture")
            (folder / "._0.png").write_text("left by macOS")
            for number in range(count):
                (folder / f"{number}.png").write_bytes(picture(side, noise))

    def predict(self, model, *flags, **environment):
        result = self.wick("predict", model, *self.samples, *flags, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return [line.split("\t") for line in result.stdout.splitlines()]

    def test_the_small_network_learns_and_predicts(self):
        self.assertIn("32 images are for training, and 8 for the test", self.trained.stderr)
        self.assertIn("Test accuracy 100.00%", self.trained.stdout)
        expected = [[self.samples[i], str(i), name] for i, name in enumerate(CLASSES)]
        self.assertEqual([line[:3] for line in self.predict("cnn")], expected)

    def test_a_folder_is_predicted_into_a_csv_file(self):
        shutil.copytree(self.folder / "sides", self.folder / "=new")
        self.assertEqual(self.wick("predict", "cnn", "=new", "--out", "new.csv").returncode, 0)
        written = (self.folder / "new.csv").read_text(encoding="utf-8")
        header, *rows = csv.reader(written.splitlines())
        self.assertEqual(header, ["\ufefffile", "prediction", "probability"])
        expected = [[f"'=new/{name}/{i}.png", name] for name in CLASSES for i in range(20)]
        self.assertEqual([row[:2] for row in rows], sorted(expected))
        self.assert_refused(self.wick("predict", "cnn", "cnn"), 1, "cnn has no PNG, JPEG or WebP")

    def test_results_inside_the_data_are_no_class(self):
        self.write_pictures("own", 4)
        for out in ("own/out", "own/out", "own/a/1", "own/out"):
            self.train("own", out, "--epochs", "1", "--size", "8")
        self.assertEqual(self.metadata("own/out")["class.1"], "right")
        (self.folder / "own/empty").mkdir()
        self.assert_refused(self.wick("train", "--data", "own"), 1, "own/empty has no PNG")

    def test_only_a_resnet_is_fine_tuned(self):
        (self.folder / "vit").mkdir()
        (self.folder / "vit/config.json").write_text('{"model_type": "vit"}')
        result = self.wick("train", "--data", "sides", "--pretrained", "vit")
        self.assert_refused(result, 1, 'is a "vit", but train fine-tunes only ResNets')

    def test_the_weights_are_the_same_bytes_on_any_number_of_threads(self):
        for flags, same in (
            (("--threads", "5"), True),
            (("--flip",), False),
            (("--no-augment",), False),
        ):
            self.train("sides", "again", *self.QUICK, *flags)
            self.assertEqual(self.weights("again") == self.weights("cnn"), same)

    def test_the_simulated_gpu_trains_as_the_cpu_does(self):
        flags = ("--epochs", "1", "--size", "8", "--lr", "1e-4", "--device")
        cpu, sim = (self.train("sides", name, *flags, name) for name in ("cpu", "sim"))
        self.assertAlmostEqual(cpu["test_loss"], sim["test_loss"], delta=1e-4)

    def test_a_test_folder_is_used_and_its_mistake_is_shown_with_names_as_text(self):
        self.write_pictures("parts/Train", 16)
        wrong = self.folder / "parts/test/right"
        wrong.mkdir(parents=True)
        shutil.copy(self.folder / self.samples[0], wrong / '" onerror="f().png')
        self.assertEqual(self.train("parts", "parts-run", *self.QUICK)["test_accuracy"], 0)
        page = Page(self.folder / "parts-run/report.html")
        self.assertEqual(page.tags.count("img"), 1)
        self.assertNotIn("u", page.tags)
        self.assertNotIn("onerror", page.attributes)
        self.assertIn(CLASSES[0], page.texts)
        self.assertIn('test/right/" onerror="f().png', page.texts)

    def test_bad_data_is_named_before_anything_is_written(self):
        self.write_pictures("cut", 10)
        file = self.folder / "cut/right/7.png"
        file.write_bytes(file.read_bytes()[:-100])
        words = ("train", "--data", "cut", "--out", "x")
        self.assert_refused(self.wick(*words), 1, "cut/right/7.png")
        self.assert_refused(self.wick("predict", "cnn", "cut/right/7.png"), 1, "cut/right/7.png")
        self.assert_refused(self.wick(*words, "--target", "y"), 2, "it is for a CSV or TSV file")
        self.assert_refused(self.wick(*words, "--model", "mlp"), 1, "takes cnn or a resnet")
        shutil.rmtree(file.parent)
        self.assert_refused(self.wick(*words), 1, "cut has only the subfolder")
        self.assertFalse((self.folder / "x").exists())

    def test_a_pretrained_resnet_is_fine_tuned_and_then_not_needed(self):
        self.train("sides", "base", "--model", "resnet18", "--epochs", "6", "--size", "32")
        self.assertEqual([line[1] for line in self.predict("base")], ["0", "1"])
        settings = {
            "input_size": [3, 32, 32],
            "crop_pct": 0.8,
            "mean": [0.5] * 3,
            "std": [0.25] * 3,
        }
        config = {"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": settings}
        (self.folder / "base/config.json").write_text(json.dumps(config))

        tuning = ("--pretrained", "base", "--epochs", "2", "--lr", "3e-3", "--model")
        other = self.wick("train", "--data", "sides", "--out", "x", *tuning, "resnet34")
        self.assert_refused(other, 1, "base is not a resnet34")
        self.train("sides", "tuned", *tuning, "resnet18")
        # Eight steps at a tenth of the rate cannot move a weight far from where it started.
        distances = [
            abs(a - b) for a, b in zip(*map(self.first_filters, ("base", "tuned")), strict=True)
        ]
        self.assertTrue(0 < max(distances) < 0.005)
        shutil.rmtree(self.folder / "base")
        self.assertEqual(self.metadata("tuned")["pictures.resize_size"], "40")
        self.assertEqual([line[1] for line in self.predict("tuned")], ["0", "1"])

    def first_filters(self, out):
        weights = self.weights(out)
        start = 8 + int.from_bytes(weights[:8], "little")
        begin, end = json.loads(weights[8:start])["conv1.weight"]["data_offsets"]
        return struct.unpack_from(f"<{(end - begin) // 4}f", weights, start + begin)

    def test_the_metadata_is_that_of_version_2(self):
        self.assertEqual(
            self.metadata("cnn"),
            {
                "format": "pt",
                "model": "cnn",
                "class.0": CLASSES[0],
                "class.1": CLASSES[1],
                "pictures.version": "2",
                "pictures.classes": "2",
                "pictures.channels": "3",
                "pictures.resize_size": "16 16",
                "pictures.interpolation": "3",
                "pictures.crop_size": "",
                "pictures.crop_rounds_down": "0",
                "pictures.mean": "0.5",
                "pictures.std": "0.25",
            },
        )
        later = self.weights("cnn").replace(b'version":"2"', b'version":"3"')
        (self.folder / "later").write_bytes(later)
        self.assert_refused(self.wick("predict", "later", *self.samples), 1, "a later release")

"""What each format of the program's files holds. Those files must never be written again."""

import json
import lzma
import shutil
from pathlib import Path

from running import ProgramTest

FIRST = Path(__file__).resolve().parents[1] / "stored/v1"
SECOND = FIRST.with_name("v2")


class Stored(ProgramTest):
    # The large matrices of cnn and idx were rounded to three values, so that they pack well.
    def first_prediction(self, model, file):
        (self.folder / model).mkdir()
        weights = lzma.decompress((FIRST / f"{model}.safetensors.xz").read_bytes())
        (self.folder / model / "model.safetensors").write_bytes(weights)
        result = self.wick("predict", model, FIRST / file)
        self.assertEqual(result.returncode, 0, result.stderr)
        if file.endswith(".csv"):
            return result.stdout.splitlines()[1].split(",")
        return result.stdout.split("\t")[2:]

    def test_each_kind_of_model_predicts_as_it_did(self):
        for model, file, labels, number in (
            ("regression", "fruit.csv", [], 40.5222),
            ("classes", "fruit.csv", ["yes"], 0.6806),
            ("cnn", "left.png", ["right"], 0.5275),
            ("resnet", "left.png", ["right"], 0.5769),
            ("idx", "left.png", ["Bag"], 0.4686),
        ):
            *said, figure = self.first_prediction(model, file)
            self.assertEqual(said, labels, model)
            self.assertAlmostEqual(float(figure), number, delta=2e-4, msg=model)

    def test_a_text_classifier_predicts_as_it_did(self):
        model = self.folder / "texts"
        shutil.copytree(FIRST / "texts", model)
        (self.folder / "new.csv").write_text(f"id,review\n1,is bad\n2,none\n3,{'good ' * 11}\n")
        result = self.wick("predict", "texts", "new.csv", "--allow-empty", "--json")
        first, missing, long = json.loads(result.stdout)
        # The numbers are transformers'.
        for row, label, probability in ((first, "=sad", 0.5862), (long, "glad", 0.6218)):
            self.assertEqual(row["prediction"], label)
            self.assertAlmostEqual(row["probability"], probability, delta=2e-4)
        self.assertEqual(missing["prediction"], "")
        facts = model / "wick.metadata"
        facts.write_bytes(facts.read_bytes().replace(b'version":"1"', b'version":"2"'))
        self.assert_refused(self.wick("predict", "texts", "new.csv"), 1, "from a later release")

    def test_a_stopped_run_goes_on(self):
        (self.folder / "run").mkdir()
        shutil.copy(FIRST / "run.safetensors", self.folder / "run/checkpoint.safetensors")
        flags = ("--target", "ripe", "--model", "linear", "--epochs", "2000", "--resume", "--json")
        result = self.wick("train", "--data", FIRST / "fruit.csv", "--out", "run", *flags)
        self.assertIn("Resuming after step 908 of 4000", result.stderr)
        self.assertEqual(json.loads(result.stdout)["test_accuracy"], 1)

    def test_a_stopped_run_keeps_the_matching_that_it_began_with(self):
        # Version 1 tells the class 1.1 from 1.10, and merges the categories a and A.
        (self.folder / "old").mkdir()
        shutil.copy(FIRST / "versions_run.safetensors", self.folder / "old/checkpoint.safetensors")
        flags = ("--target", "y", "--model", "linear", "--epochs", "3000", "--resume")
        result = self.wick("train", "--data", FIRST / "versions.csv", "--out", "old", *flags)
        self.assertIn("Resuming after step", result.stderr)
        stored = self.metadata("old")
        self.assertEqual(stored["table.version"], "1")
        self.assertEqual(stored["table.target.categories"], "3")
        self.assertEqual(stored["table.column.0.categories"], "2")

    def test_a_model_of_picture_format_2_sees_a_clear_background_as_white(self):
        weights = lzma.decompress((SECOND / "cnn.safetensors.xz").read_bytes())
        # The numbers are PyTorch's, for the picture over white and for it without its alpha.
        for version, label, probability in ((b"2", "b", 0.8743), (b"1", "a", 0.9080)):
            (self.folder / "ink").write_bytes(weights.replace(b'on":"2"', b'on":"%b"' % version))
            *_, said, figure = self.wick("predict", "ink", SECOND / "clear.png").stdout.split("\t")
            self.assertEqual(said, label)
            self.assertAlmostEqual(float(figure), probability, delta=2e-4)

    def test_a_stopped_run_of_picture_format_1_goes_on_as_that(self):
        # The checkpoint's large tensors were set to zero, so that it packs well.
        checkpoint = lzma.decompress((FIRST / "picture_run.safetensors.xz").read_bytes())
        for name in ("a", "b", "out"):
            (self.folder / "photos" / name).mkdir(parents=True)
        (self.folder / "photos/out/checkpoint.safetensors").write_bytes(checkpoint)
        for number in range(24):
            shutil.copy(FIRST / "left.png", self.folder / f"photos/{'ab'[number % 2]}/{number}.png")
        flags = ("--size", "8", "--epochs", "60", "--resume")
        for said in ("Resuming after step 13 of 120", "is finished"):
            result = self.wick("train", "--data", "photos", "--out", "photos/out", *flags)
            self.assertIn(said, result.stderr)
        self.assertEqual(self.metadata("photos/out")["pictures.version"], "1")

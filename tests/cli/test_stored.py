"""What the first release's program stored. Those files must never be written again."""

import json
import lzma
import shutil
from pathlib import Path

from running import ProgramTest

FIRST = Path(__file__).resolve().parents[1] / "stored/v1"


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

    def test_a_stopped_run_goes_on(self):
        (self.folder / "run").mkdir()
        shutil.copy(FIRST / "run.safetensors", self.folder / "run/checkpoint.safetensors")
        flags = ("--target", "ripe", "--model", "linear", "--epochs", "2000", "--resume", "--json")
        result = self.wick("train", "--data", FIRST / "fruit.csv", "--out", "run", *flags)
        self.assertIn("Resuming after step 908 of 4000", result.stderr)
        self.assertEqual(json.loads(result.stdout)["test_accuracy"], 1)

"""Tunes a tiny BERT with `wick train --text`, and applies it."""

import csv
import json
import os
import random
import shutil
import signal
import subprocess
import unittest

import tiny_models as tiny
from running import PROGRAM, Page, ProgramTest

COLUMNS = ("--text", "review", "--target", "mood")
FLAGS = ("--pretrained", "bert", *COLUMNS, "--lr", "0.01", "--threads", "1")
LONG = "good " * 11
HAS_MPI = shutil.which("mpirun") and (PROGRAM.parents[1] / "lib/libwick_mpi.so").exists()


def reviews(count):
    """Distinct texts, each with one word that gives its class away."""
    draw, rows = random.Random(0), {}
    while len(rows) < count:
        word, mood = (("good", "glad"), ("bad", "=sad"))[len(rows) % 2]
        words = [word, *draw.choices(["is", "anna", "zoë", "end"], k=draw.randint(1, 5))]
        draw.shuffle(words)
        rows[" ".join(words)] = mood
    return list(rows.items())


class Texts(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_random_bert(cls.folder / "bert")
        cls.write("rows.csv", reviews(100))
        cls.first = cls.wick("train", "--data", "rows.csv", *FLAGS, "--out", "tuned", "--json")

    @classmethod
    def write(cls, name, rows, header=("review", "mood")):
        with (cls.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    def tune(self, rows, *flags):
        data = self.write("other.csv", rows)
        return self.wick("train", "--data", data, *FLAGS, "--out", "other", "--overwrite", *flags)

    def test_it_learns_and_writes_a_pretrained_folder(self):
        self.assertEqual(json.loads(self.first.stdout)["test_accuracy"], 1, self.first.stderr)
        self.assertIn("80 rows are for training, and 20 for the test", self.first.stderr)
        files = "config.json model.safetensors report.html result.json tokenizer.json"
        self.assertEqual(
            sorted(path.name for path in (self.folder / "tuned").iterdir()),
            [".wick-run", *files.split(), "tokenizer_config.json", "wick.metadata"],
        )
        results = json.loads(self.wick("classify", "tuned", "is good", "bad is", "--json").stdout)
        self.assertEqual([r["predictions"][0]["label"] for r in results], ["glad", "=sad"])

    def test_predict_keeps_the_rows_in_order_and_text_as_text(self):
        self.write("new.csv", [("=1+1", "is good"), ("007", "bad\nis")], ("id", "Review"))
        rows = json.loads(self.wick("predict", "tuned", "new.csv", "--keep", "id", "--json").stdout)
        found = [(row["id"], row["prediction"]) for row in rows]
        self.assertEqual(found, [("=1+1", "glad"), ("007", "=sad")])
        (result,) = json.loads(self.wick("classify", "tuned", "is good", "--json").stdout)
        best = result["predictions"][0]["probability"]
        self.assertAlmostEqual(rows[0]["probability"], best, delta=1e-4)
        self.wick("predict", "tuned", "new.csv", "--keep", "id", "--out", "out.csv")
        self.assertRegex(
            (self.folder / "out.csv").read_text(),
            r"^id,prediction,probability\n'=1\+1,glad,[\d.]+\n007,'=sad,[\d.]+\n$",
        )
        refused = self.wick("predict", "tuned", "new.csv", "--out", "tuned/config.json")
        self.assert_refused(refused, 1, "would replace the input")
        self.assert_refused(self.wick("predict", "bert", "new.csv"), 1, "wick classify")

    def test_predict_names_the_rows_that_it_cannot_read(self):
        def predict(rows, *flags):
            data = self.write("odd.csv", rows, ("id", "body"))
            return self.wick("predict", "tuned", data, "--json", "--text", "body", *flags)

        rows = [(1, "good"), (2, ""), (3, "bad")]
        self.assert_refused(predict(rows), 1, 'line 3: the column "body" has no text')
        got = json.loads(predict(rows, "--allow-empty").stdout)
        self.assertEqual([row["prediction"] for row in got], ["glad", "", "=sad"])
        self.assertIsNone(got[1]["probability"])
        self.assert_refused(predict([(1, "good"), ("", ""), (3, "bad")]), 1, "--skip-empty-rows")
        self.assert_refused(predict([(1, "bad"), (2, LONG)]), 1, "The first is on line 3")
        result = predict([(1, "bad"), (2, LONG)], "--long-texts", "average")
        self.assertIn("read in windows", result.stderr)
        self.assertEqual(json.loads(result.stdout)[1]["prediction"], "glad")
        self.assertEqual(json.loads(predict([]).stdout), [])

    def test_long_texts_are_refused_until_the_flag_says_what_to_do(self):
        rows = [*reviews(20), (LONG, "glad")]
        self.assert_refused(self.tune(rows), 1, "1 text of over 12 tokens")
        for choice, said in (("truncate", "cut to fit"), ("average", "read in windows")):
            self.assertIn(said, self.tune(rows, "--long-texts", choice).stderr)
            self.assertIn(said, "".join(Page(self.folder / "other/report.html").texts))
            self.assertIn(said, self.wick("predict", "other", "other.csv").stderr)

    def test_rows_that_lack_a_text_or_a_target_are_counted(self):
        rows = [*reviews(20), ("", "glad"), ("good", ""), ("none", "glad")]
        notes = self.tune(rows, "--missing", "none").stderr
        self.assertIn("Rows with no text are left out: 2, from line 22 on", notes)
        self.assertIn("Rows with no target are left out: 1, from line 23 on", notes)
        self.assertIn("16 rows are for training, and 4 for the test", notes)

    def test_copies_of_a_text_stay_on_one_side(self):
        rows = [(spell(text), mood) for spell in (str, str.upper) for text, mood in reviews(2)] * 5
        result = self.tune(rows)
        self.assertIn("Rows that repeat an earlier text: 18, from line 4 on", result.stderr)
        self.assertIn("20 rows are for training. None are held out", result.stderr)
        result = self.tune([*reviews(10) * 7, (reviews(1)[0][0], "=sad")])
        self.assertRegex(result.stderr, "and 1[45] for the test")
        self.assertIn("another target: 1, such as line 72 against line 2", result.stderr)

    def test_the_report_shows_a_mistakes_text_as_text(self):
        rows = [*reviews(40), ("<script>x</script> good good", "=sad")]
        self.tune(rows, "--test-share", "0", "--epochs", "6")
        page = Page(self.folder / "other/report.html")
        self.assertIn('Line 42: "<script>x</script> good good"', page.texts)
        self.assertNotIn("script", page.tags)

    def test_half_floats_train_in_float32(self):
        tiny.write_random_bert(self.folder / "half", half=True)
        self.train("rows.csv", "widened", "--pretrained", "half", *COLUMNS, "--epochs", "2")
        config = json.loads((self.folder / "widened/config.json").read_text())
        self.assertEqual(config["dtype"], "float32")
        self.assertNotIn(b'"F16"', self.weights("widened"))

    def test_another_device_learns_too(self):
        result = self.train("rows.csv", "sim", *FLAGS, "--device", "sim")
        self.assertEqual(result["test_accuracy"], 1)

    def assert_resumes(self, name, *launcher):
        # The last batch has one row, so that a second rank gets none of it.
        data = ("--data", self.write("many.csv", reviews(101)), "--epochs", "40")
        command = [*launcher, PROGRAM, "train", *data, *FLAGS, "--resume", "--out"]
        root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        options = {"cwd": self.folder, "env": os.environ | root, "text": True}
        subprocess.run([*command, name + "-whole"], check=True, capture_output=True, **options)
        often = [*command, name, "--checkpoint-every", "0"]
        with subprocess.Popen(often, stderr=subprocess.PIPE, **options) as run:
            next(line for line in run.stderr if line.startswith("epoch"))
            run.send_signal(signal.SIGTERM)
            run.stderr.read()
        result = subprocess.run([*command, name], capture_output=True, **options)
        self.assertIn("Resuming after step", result.stderr)
        self.assertTrue(self.weights(name) == self.weights(name + "-whole"))

    def test_a_resumed_run_gives_the_same_bytes(self):
        self.assert_resumes("stopped")

    @unittest.skipUnless(HAS_MPI, "there is no mpirun, or no MPI plug-in")
    def test_so_does_one_of_two_ranks(self):
        self.assert_resumes("ranks", "mpirun", "--oversubscribe", "-n", "2")

    def test_resume_names_what_has_changed(self):
        def resume(model, *flags):
            words = ("train", "--data", "rows.csv", "--out", "tuned", "--resume", "--pretrained")
            return self.wick(*words, model, *FLAGS[2:], *flags)

        shutil.copytree(self.folder / "bert", self.folder / "moved")
        self.assertIn("is finished", resume("moved").stderr)
        tiny.write_random_bert(self.folder / "changed", seed=1)
        self.assert_refused(resume("changed"), 1, "--pretrained has other weights")
        self.assert_refused(resume("bert", "--seed", "1"), 1, "--seed was 0")
        self.assert_refused(resume("bert", "--long-texts", "average"), 1, "--long-texts was refuse")
        tokenizer = self.folder / "moved/tokenizer.json"
        tokenizer.write_text(tokenizer.read_text().replace("anna", "otto"))
        self.assert_refused(resume("moved"), 1, "the preprocessing")

    def test_no_file_of_another_model_is_replaced(self):
        words = ("train", "--data", "rows.csv", "--overwrite", "--out")
        self.assert_refused(self.wick(*words, "bert", *FLAGS), 1, "would replace the input")
        (self.folder / "mine").mkdir()
        for name in ("vocab.txt", "config.json"):
            (self.folder / "mine" / name).write_text("mine")
            self.assert_refused(self.wick(*words, "mine", *FLAGS), 1, f"would replace mine/{name}")
        refused = self.wick(*words, "tuned", "--target", "mood")
        self.assert_refused(refused, 1, "has a text classifier")

    def test_flags_and_columns_that_cannot_work_are_refused(self):
        words = ("train", "--data", "rows.csv", "--target", "mood")
        self.assert_refused(self.wick(*words, "--text", "review"), 2, "--pretrained")
        words += ("--pretrained", "bert")
        self.assert_refused(self.wick(*words), 2, "--text COLUMN")
        self.assert_refused(self.wick(*words, "--text", "review", "--model", "mlp"), 2, "--model")
        self.assert_refused(self.wick(*words, "--text", "body"), 1, '"review"')
        self.assert_refused(self.wick(*words, "--text", "mood"), 1, "the same cells")
        self.assert_refused(self.tune([("", "a"), ("", "b")] * 5), 1, '"review" has no text')
        self.assert_refused(self.tune([*reviews(9), ("", "x")]), 1, 'no row of the class "x"')
        numbers = [(text, i / 7) for i, (text, _) in enumerate(reviews(30))]
        self.assert_refused(self.tune(numbers), 1, "--task classification")
        self.assertFalse((self.folder / "runs").exists())

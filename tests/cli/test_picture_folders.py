"""What `wick train` makes of a folder's layout, of clear backgrounds, and of changed pictures."""

import json
import shutil
import signal
import subprocess

from running import PROGRAM, ProgramTest, png

QUICK = ("--epochs", "1", "--size", "8")


def stroke(upright, place, ink, paper):
    return png(16, 16, lambda x, y: ink if 0 <= (x if upright else y) - place < 3 else paper)


class PictureFolders(ProgramTest):
    def write(self, *folders, ink=(0, 0, 0), paper=(255, 255, 255)):
        """The strokes of every second folder are upright."""
        for number, folder in enumerate(folders):
            (self.folder / folder).mkdir(parents=True)
            for place in range(12):
                picture = stroke(number % 2, place, ink, paper)
                (self.folder / folder / f"{place}.png").write_bytes(picture)

    def test_a_layout_that_can_be_read_in_two_ways_is_refused(self):
        for number, (layout, named) in enumerate(
            (
                ("bus car train/steam train/electric", '"bus"'),
                ("bus Training/steam Training/electric val/steam", '"bus"'),
                ("train/a train/b training/a training/b", '"training"'),
                ("cat dog test/cat test/dog", '"test"'),
                ("train test", '"train"'),
                ("TrainSet/a TrainSet/b TestSet/a TestSet/b", '"TrainSet"'),
                ("seg_train/a seg_train/b seg_test/a seg_test/b seg_pred", '"seg_train"'),
            )
        ):
            with self.subTest(layout):
                self.write(*(f"layout{number}/{name}" for name in layout.split()))
                result = self.wick("train", "--data", f"layout{number}", *QUICK)
                self.assert_refused(result, 1, "the classes are ambiguous")
                self.assertIn(named, result.stderr)

    def test_a_class_may_be_called_train(self):
        names = ["bus", "test tube", "train"]
        self.write(*(f"things/{name}" for name in names))
        self.train("things", "things/run", *QUICK)
        self.assertEqual([self.metadata("things/run")[f"class.{i}"] for i in range(3)], names)

    def test_pictures_that_are_not_used_are_told_of(self):
        self.write(*(f"parts/{name}" for name in ("train/a", "train/b", "val/a", "test")))
        (self.folder / "parts/annotations").mkdir()
        shutil.copy(self.folder / "parts/test/0.png", self.folder / "parts/train")
        said = self.wick("train", "--data", "parts", *QUICK).stderr
        self.assertIn("The pictures in parts/test are not used", said)
        self.assertIn("left out: 1, such as parts/train/0.png", said)
        self.assertIn("24 images are for training, and 12 for the test", said)

    def test_a_further_part_with_the_same_classes_is_no_class(self):
        self.write(*(f"three/{part}/{name}" for part in ("train", "dev", "test") for name in "ab"))
        said = self.wick("train", "--data", "three", *QUICK).stderr
        self.assertIn('There are 2 classes: "a", "b"', said)
        self.assertIn("The pictures in three/dev are not used", said)

    def test_a_clear_background_is_white(self):
        # Over white, 40 at an alpha of 204 in 255 is 40 * 0.8 + 255 * 0.2 = 83.
        self.write("flat/a", "flat/b", ink=(83, 51, 51))
        self.write("clear/a", "clear/b", ink=(40, 0, 0, 204), paper=(0, 0, 0, 0))
        self.write("grey/a", "grey/b", ink=(0, 255), paper=(0, 0))
        for name in ("flat", "clear"):
            self.train(name, f"{name}-run", *QUICK)
        self.assertTrue(self.weights("clear-run") == self.weights("flat-run"))
        result = self.train("grey", "grey-run", "--epochs", "20", "--size", "16", "--no-augment")
        self.assertEqual(result["test_accuracy"], 1)
        lines = self.wick("predict", "grey-run", "grey/a/5.png", "grey/b/5.png").stdout
        self.assertEqual([line.split("\t")[2] for line in lines.splitlines()], ["a", "b"])

    def test_a_set_that_white_erases_is_refused(self):
        white = {"ink": (255, 255, 255, 255), "paper": (0, 0, 0, 0)}
        self.write("chalk/a", "chalk/b", **white)
        result = self.wick("train", "--data", "chalk", *QUICK)
        self.assert_refused(result, 1, "all the pictures are blank")
        self.write("mixed/a")
        self.write("mixed/b", **white)
        result = self.wick("train", "--data", "mixed", *QUICK)
        self.assert_refused(result, 1, '12 of the 12 pictures of "b" are blank')
        self.write("forms/signed")
        self.write("forms/unsigned", ink=(0, 0, 0, 0), paper=(0, 0, 0, 0))
        self.train("forms", "forms-run", *QUICK)
        result = self.wick("predict", "forms-run", "chalk/a/0.png")
        self.assert_refused(result, 1, "chalk/a/0.png is blank")

    def test_a_run_does_not_resume_on_changed_pictures(self):
        self.write("marks/a", "marks/b")
        finished = ("train", *QUICK, "--out", "finished", "--resume", "--json", "--data")
        stopped = ("train", "--epochs", "300", "--size", "8", "--out", "stopped", "--resume")
        first = self.wick(*finished, "marks")
        command = [PROGRAM, *stopped, "--data", "marks"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as run:
            next(line for line in run.stderr if line.startswith("epoch"))
            run.send_signal(signal.SIGINT)
            self.assertIn("Stopped after step", run.stderr.read())

        moved = shutil.copytree(self.folder / "marks", self.folder / "moved")
        self.assertEqual(json.loads(self.wick(*finished, "moved").stdout), json.loads(first.stdout))
        shutil.copy(moved / "b/0.png", moved / "a/0.png")
        for words in (finished, (*stopped, "--data")):
            self.assert_refused(self.wick(*words, "moved"), 1, "--data moved is other data")
        self.assert_refused(self.wick(*finished, "marks", "--flip"), 1, "--flip was not given")

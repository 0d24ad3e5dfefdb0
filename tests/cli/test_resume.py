"""Stops `wick train` in each way, and goes on."""

import json
import random
import signal
import subprocess
import time

from running import PROGRAM, ProgramTest

FLAGS = ("--data", "rows.csv", "--target", "y", "--epochs", "40", "--threads", "1", "--json")


class Resume(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        draw = random.Random(1).random
        rows = [(draw(), draw(), draw()) for _ in range(3000)]
        lines = [f"{a},{b},{'yes' if a * b + c / 3 > 0.4 else 'no'}" for a, b, c in rows]
        (cls.folder / "rows.csv").write_text("\n".join(["a,b,y", *lines]))
        start = time.monotonic()
        cls.alone = cls.wick("train", *FLAGS, "--out", "alone")
        cls.seconds = time.monotonic() - start

    def start(self, out, *flags):
        command = [PROGRAM, "train", *FLAGS, "--out", out, *flags]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)

    def stop(self, out, number, *flags):
        with self.start(out, *flags) as run:
            next(line for line in run.stderr if line.startswith("epoch"))
            run.send_signal(number)
            return run.stderr.read(), run.wait()

    def test_twenty_kills_change_no_byte(self):
        moments, resumed_at = random.Random(2), set()
        for _ in range(20):
            with self.start("killed", "--resume", "--checkpoint-every", "0") as run:
                started = next(line for line in run.stderr if line.startswith(("Resum", "epoch")))
                time.sleep(moments.uniform(0, self.seconds / 25))
                run.kill()
            self.assertEqual(run.returncode, -signal.SIGKILL)
            resumed_at.add(started)
        self.assertGreater(len(resumed_at), 5)
        result = json.loads(self.wick("train", *FLAGS, "--out", "killed", "--resume").stdout)
        self.assertTrue(self.weights("killed") == self.weights("alone"))
        self.assertEqual(result["test_loss"], json.loads(self.alone.stdout)["test_loss"])
        files = {path.name for path in (self.folder / "killed").glob("[!.]*")}
        self.assertEqual(files, {"model.safetensors", "report.html", "result.json"})

    def test_a_signal_saves_the_run_and_says_how_to_go_on(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            said, status = self.stop("stopped", number, "--resume")
            self.assertEqual(status, 128 + number)
            self.assertIn("--resume --out stopped", said)
        words = ("train", *FLAGS, "--out", "stopped")
        self.assert_refused(self.wick(*words), 1, "stopped has an unfinished run")
        changed = self.wick(*words, "--resume", "--lr", "0.1")
        self.assert_refused(changed, 1, "--lr was 0.005, and is now 0.1")

        file = self.folder / "stopped/checkpoint.safetensors"
        good = file.read_bytes()
        file.write_bytes(good[:-1] + bytes([good[-1] ^ 1]))
        self.assert_refused(self.wick(*words, "--resume"), 1, "checkpoint.safetensors is damaged")
        file.write_bytes(good)
        self.assertIn("Resuming after step", self.wick(*words, "--resume").stderr)
        self.assertTrue(self.weights("stopped") == self.weights("alone"))

    def test_a_finished_run_stays_unless_it_is_to_be_overwritten(self):
        words = ("train", *FLAGS, "--out", "done", "--seed")
        first = self.wick(*words, "1")
        weights = self.weights("done")
        self.assert_refused(self.wick(*words, "0"), 1, "done has a finished model")
        again = self.wick(*words, "1", "--resume")
        self.assertEqual((again.returncode, again.stdout), (0, first.stdout))
        self.assertEqual(again.stderr, "The run in done is finished\n")

        self.stop("done", signal.SIGKILL, "--overwrite")
        self.assertTrue(self.weights("done") == weights)
        self.wick(*words, "0", "--resume")
        self.assertTrue(self.weights("done") == self.weights("alone"))

    def test_a_finished_run_is_not_taken_for_another(self):
        words = ("train", "--out", "small", "--resume", "--model", "linear", "--data")
        rows = "".join(f"{i / 7},{i % 5 / 3},{i > 20},{i % 2 == 0}\n" for i in range(40))
        (self.folder / "few.csv").write_text("a,b,y,z\n" + rows)
        (self.folder / "edited.csv").write_text("a,b,y,z\n" + rows.replace("True", "False", 1))
        same = ("few.csv", "--target", "y")
        self.assertEqual(self.wick(*words, *same).returncode, 0)
        for flags, reason in (
            (("edited.csv", "--target", "y"), "--data edited.csv is other data, or has changed"),
            (("few.csv", "--target", "z"), '--target was "y", and is now "z"'),
            ((*same, "--ignore", "b"), '--ignore was not given, and is now "b"'),
            ((*same, "--skip-lines", "3"), "--skip-lines was not given"),
            ((*same, "--epochs", "7"), "--epochs was 200, and is now 7"),
            ((*same, "--seed", "1"), "--seed was 0, and is now 1"),
            (("absent.csv", "--target", "y"), "absent.csv: No such file"),
        ):
            self.assert_refused(self.wick(*words, *flags), 1, reason)
        self.assertIn("is finished", self.wick(*words, *same, "--threads", "3").stderr)
        (self.folder / "small/.wick-run").unlink()
        self.assert_refused(self.wick(*words, *same), 1, "no record of its data and flags")

    def test_flags_that_make_no_sense_are_refused(self):
        self.assert_refused(self.wick("train", "--resume"), 2, "--resume requires --out")
        both = self.wick("train", "--out", "x", "--resume", "--overwrite")
        self.assert_refused(both, 2, "excludes")

    def test_a_loss_that_is_not_finite_stops_the_run_at_its_step(self):
        result = self.wick("train", *FLAGS, "--out", "wild", "--lr", "1e25")
        self.assert_refused(result, 1, "training diverged: the loss is NaN at step ")
        self.assertFalse((self.folder / "wild/model.safetensors").exists())

"""Runs the C++ tests of this folder, and the program, under mpirun."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from hosts import two_hosts

BUILD = Path(os.environ.get("WICK_BUILD", "build")).resolve()
TESTS, PROGRAM = BUILD / "bin/wick_rank_tests", BUILD / "bin/wick"
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
ENVIRONMENT.pop("WICK_NUM_THREADS", None)
HAS_MPI = shutil.which("mpirun") and (BUILD / "lib/libwick_mpi.so").exists()
MLP = ("train", "--model", "mlp", "--epochs", "1", "--json", "--out")
ONE_TEST = "--gtest_filter=Collectives.BadArguments*"


def mpirun(ranks, *flags):
    return ["mpirun", "--oversubscribe", "-n", str(ranks), *flags]


class Base(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def call(self, *command, fails=False, **environment):
        result = subprocess.run(
            command,
            cwd=self.folder,
            env={**ENVIRONMENT, **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
        )
        self.assertEqual(result.returncode != 0, fails, result.stdout + result.stderr)
        return result

    def assert_pass(self, launcher, ranks, *words, **environment):
        printed = self.call(*launcher, TESTS, "--gtest_brief=1", *words, **environment).stdout
        self.assertEqual(printed.count("[  PASSED  ]"), ranks, printed)
        return printed


class Alone(Base):
    def test_a_process_without_a_launcher_is_a_world_of_one_and_needs_no_plug_in(self):
        self.assert_pass([], 1, WICK_PLUGIN_DIR="nowhere")

    def test_one_of_several_tasks_names_the_plug_in_that_it_lacks(self):
        for launch in ({"PMIX_RANK": "1"}, {"PMIX_RANK": "0", "SLURM_NTASKS": "2"}):
            result = self.call(PROGRAM, "train", fails=True, WICK_PLUGIN_DIR="nowhere", **launch)
            self.assertIn("the plug-in libwick_mpi.so is not in nowhere", result.stderr)

    def test_one_task_needs_no_plug_in(self):
        for launch in (
            {"PMIX_RANK": "0"},
            {"PMI_RANK": "0", "PMI_SIZE": "1"},
            {"PMIX_RANK": "0", "SLURM_NTASKS": "1"},
            {"OMPI_COMM_WORLD_SIZE": "1", "SLURM_NTASKS": "8"},
            {"WORLD_SIZE": "2"},
        ):
            with self.subTest(launch):
                self.assert_pass([], 1, ONE_TEST, WICK_PLUGIN_DIR="nowhere", **launch)

    def test_tasks_that_cannot_meet_are_refused_before_any_work(self):
        for name, others in (
            ("PMI_SIZE", {}),
            ("SLURM_NTASKS", {}),
            ("SLURM_NTASKS", {"ENVIRONMENT": "BATCH", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0"}),
            ("MV2_COMM_WORLD_SIZE", {}),
            ("WORLD_SIZE", {"RANK": "0"}),
        ):
            with self.subTest(name, **others):
                result = self.call(PROGRAM, *MLP, "out", fails=True, **{name: "2"}, **others)
                self.assertIn(f"{name}=2 says that this is one of several tasks", result.stderr)
                self.assertIn(f"unset {name}", result.stderr)
                self.assertFalse((self.folder / "out").exists())

    def test_a_batch_script_may_run_one_process_and_is_told_of_its_other_tasks(self):
        (self.folder / "t.csv").write_text("x,y\n" + "".join(f"{i},{i / 7}\n" for i in range(50)))
        command = (PROGRAM, "train", "--data", "t.csv", "--target", "y", "--epochs", "1")
        result = self.call(*command, ENVIRONMENT="BATCH", SLURM_NTASKS="4", SLURM_PROCID="0")
        self.assertIn("Slurm has granted 4 tasks, but this is one process", result.stderr)


@unittest.skipUnless(HAS_MPI, "there is no mpirun, or no MPI plug-in")
class Several(Base):
    def fate(self, name, *flags, **options):
        chosen = ("--gtest_also_run_disabled_tests", f"--gtest_filter=Fate.DISABLED_{name}")
        return self.call(*mpirun(2, *flags), TESTS, *chosen, **options)

    def test_the_collectives_and_the_wrapper(self):
        for ranks, device in ((2, "cpu"), (4, "cpu"), (3, "sim")):
            with self.subTest(ranks=ranks):
                self.assert_pass(mpirun(ranks), ranks, device)

    def test_tasks_of_which_mpi_sees_one_are_refused(self):
        result = self.call(PROGRAM, *MLP, "out", fails=True, PMI_RANK="0", PMI_SIZE="2")
        self.assertIn("PMI_SIZE=2 says that this is one of several tasks", result.stderr)
        self.assertIn("MPI sees only this one", result.stderr)

    def test_a_rank_that_dies_or_hangs_ends_the_job_with_a_message(self):
        self.assertRegex(self.fate("ARankDies", fails=True).stderr, "rank 1 .* signal 9")
        hung = self.fate("ARankHangs", fails=True, TIMEOUT_SECONDS="0.5")
        self.assertIn("barrier: rank 0 has waited 0.5 s for the others", hung.stdout)

    def test_ranks_on_one_host_share_its_cores(self):
        alone = int(self.call(PROGRAM, "info").stdout.split("threads")[1].split()[0])
        printed = self.fate("Threads", "--bind-to", "none").stdout
        self.assertEqual(printed.count(f"threads {max(1, alone // 2)}\n"), 2)
        printed = self.fate("Threads", WICK_NUM_THREADS="3").stdout
        self.assertEqual(printed.count("threads 3\n"), 2)

    @unittest.skipUnless(len(os.sched_getaffinity(0)) > 1, "one core is never idle")
    def test_pinned_ranks_tell_of_idle_cores(self):
        for binding, told in (("hwthread", True), ("none", False)):
            result = self.call(*mpirun(1, "--bind-to", binding), PROGRAM, *MLP, binding)
            self.assertEqual("mpirun --bind-to none" in result.stderr, told, result.stderr)

    def test_a_run_keeps_its_batch_and_resumes_on_any_number_of_ranks(self):
        alone = json.loads(self.call(PROGRAM, *MLP, "alone").stdout)
        both = self.call(*mpirun(2), PROGRAM, *MLP, "both")
        self.assertEqual(both.stderr.count("Training the mlp"), 1)
        self.assertAlmostEqual(json.loads(both.stdout)["test_loss"], alone["test_loss"], delta=5e-3)

        command = [*mpirun(2), PROGRAM, *MLP, "same"]
        with subprocess.Popen(
            command, cwd=self.folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
        ) as job:
            next(line for line in job.stderr if line.startswith("epoch"))
            children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            os.kill(int(children[-1]), signal.SIGTERM)
            self.assertIn("Stopped after step", job.stderr.read())
        shutil.copytree(self.folder / "same", self.folder / "three")
        self.assertIn("Resuming after step", self.call(*command, "--resume").stderr)
        weights = [(self.folder / n / "model.safetensors").read_bytes() for n in ("both", "same")]
        self.assertTrue(weights[0] == weights[1])
        three = json.loads(self.call(*mpirun(3), PROGRAM, *MLP, "three", "--resume").stdout)
        self.assertAlmostEqual(three["test_loss"], alone["test_loss"], delta=5e-3)
        refused = self.call(*command, fails=True)
        self.assertIn("wick, rank 0: same has a finished model", refused.stderr)

    def test_the_cnn_reaches_91_percent_on_two_hosts_or_else_on_one(self):
        with two_hosts(self.folder) as (launcher, bytes_sent):
            start = [*(launcher or mpirun(2)), "-x", "WICK_NUM_THREADS=1"]
            self.assert_pass(start, 2, "--gtest_filter=DataParallel.*")
            result = json.loads(self.call(*start, PROGRAM, "train", "--json").stdout)
            self.assertGreaterEqual(result["test_accuracy"], 0.91)
            if not launcher:
                self.skipTest("it passed on one host, since no network namespace can be made")
            # Each of 1,407 steps sends 1.7 MB of gradients.
            self.assertGreater(bytes_sent(), 2e9)

"""Runs `wick download`, and the commands that download by themselves, against a loopback hub."""

import fcntl
import json
import os
import pty
import random
import resource
import select
import shutil
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from loopback_hub import Hub, entry_of, etag
from running import PROGRAM
from test_onnx import lookup_graph
from test_text import vector_of, write_bert

TOKEN = "hf_madeUpForTheseTests"
WEIGHTS = random.Random(0).randbytes(300_000)
MODEL = {"config.json": b"{}", "tokenizer.json": b"[]", "model.safetensors": WEIGHTS}


def index_of(*shards):
    return json.dumps({"weight_map": {f"w{i}": shard for i, shard in enumerate(shards)}}).encode()


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


class DownloadTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "hf/hub"
        self.entry = self.cache / "models--org--net"
        self.blob = self.entry / "blobs" / etag("model.safetensors", WEIGHTS)
        self.partial = self.blob.with_suffix(".incomplete")
        self.hub = self.new_server()
        self.commit = self.hub.commit(MODEL)

    def new_server(self):
        server = Hub()
        self.addCleanup(server.stop)
        return server

    def start(self, *words, environment=None, **options):
        """The program inherits no token, proxy or endpoint."""
        own = {"HF_HOME": str(self.folder / "hf"), "HF_ENDPOINT": self.hub.url}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [PROGRAM, *words], cwd=self.folder, env=own | (environment or {}), text=True, **options
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def wick(self, *words, **environment):
        process = self.start(*words, environment=environment)
        output, errors = process.communicate(timeout=60)
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def download(self, name="org/net", *flags, **environment):
        result = self.wick("download", name, *flags, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return Path(result.stdout.removesuffix("\n"))

    def assert_fails(self, message, *words, **environment):
        result = self.wick(*(words or ("download", "org/net")), **environment)
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertIn(message, result.stderr)
        self.assertNotIn(TOKEN, result.stderr)

    def assert_no_model(self):
        self.assertEqual([*self.entry.glob("snapshots/*"), *self.entry.glob("refs/*")], [])

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def stall_weights(self):
        """The hub sends a third of the weights, and the rest once the returned event is set."""
        go_on = threading.Event()
        self.addCleanup(go_on.set)

        def stall(request):
            request.send_file(WEIGHTS, stop_after=100_000)
            go_on.wait()
            request.wfile.write(WEIGHTS[100_000:])

        self.hub.faults = {"model.safetensors": stall}
        return go_on

    def has_stalled(self):
        return self.partial.exists() and self.partial.stat().st_size == 100_000


class Choosing(DownloadTest):
    def assert_chooses(self, wanted, others, *flags):
        self.hub.commit(wanted | {name: name.encode() for name in others})
        self.assertEqual(files_in(self.download("org/net", *flags)), wanted)
        self.assertLessEqual(set(self.hub.fetched()), set(wanted))

    def test_a_gguf_file_is_fetched_by_its_path_with_its_other_parts(self):
        parts = {f"q4/m-0000{i}-of-00002.gguf": bytes([i]) * 9 for i in (1, 2)}
        self.hub.commit(parts | {"other.gguf": WEIGHTS})
        self.assert_fails('one of these after the name: "other.gguf"')
        self.assert_fails("it has no file absent.gguf", "download", "org/net/absent.gguf")
        name = "org/net/q4/m-00001-of-00002.gguf"
        first = self.download(name)
        self.assertEqual(first.name, "m-00001-of-00002.gguf")
        self.assertEqual(files_in(first.parents[1]), parts)
        self.assertEqual(self.download(name, HF_HUB_OFFLINE="1"), first)
        self.assert_fails(f"{first} is not a GGUF file", "generate", name, "a", HF_HUB_OFFLINE="1")

    def test_a_family_that_wick_lacks_gets_its_onnx_file_and_a_variant_is_named(self):
        wanted = {
            "config.json": b'{"model_type": "electra"}',
            "vocab.txt": b"[UNK]\n[CLS]\n[SEP]\na\n",
            "onnx/model.onnx": lookup_graph(),
            "onnx/table": struct.pack("<4f", 0, 1, 2, 6),
        }
        variant = {"int8/net.onnx": lookup_graph(), "int8/table": struct.pack("<4f", 0, 1, 2, 9)}
        self.hub.commit(wanted | variant | {"model.safetensors": WEIGHTS})
        snapshot = self.download()
        self.assertEqual(files_in(snapshot), wanted)
        for name, vector in ("org/net", "3\n"), ("org/net/int8/net.onnx", "4\n"):
            result = self.wick("embed", name, "a", "--pooling", "mean")
            self.assertEqual(result.stdout, vector, result.stderr)
        self.assertEqual(self.download(name, HF_HUB_OFFLINE="1"), snapshot / "int8/net.onnx")
        (snapshot / "int8/table").unlink()
        self.assert_fails("no complete copy", "download", name, HF_HUB_OFFLINE="1")
        self.assertEqual(files_in(self.download(name).parents[1]), wanted | variant)
        self.assert_fails('after the name: "int8/net.onnx"', "download", "org/net/absent.onnx")

    def test_a_pinned_copy_stands_in_for_main_only_offline(self):
        pinned = self.download(f"org/net@{self.commit}")
        self.assertEqual(self.download(HF_HUB_OFFLINE="1"), pinned)
        newer = self.hub.commit(MODEL | {"config.json": b"{ }"})
        self.assertEqual(self.download().name, newer)

    def test_the_layout_is_that_of_huggingface_hub(self):
        files = MODEL | {"1_Pooling/config.json": b"[1]"}
        commit = self.hub.commit(files)
        snapshot = self.download()
        self.assertEqual(snapshot, self.entry / "snapshots" / commit)
        self.assertEqual((self.entry / "refs/main").read_text(), commit)
        blobs = {etag(*file): file[1] for file in files.items()}
        self.assertEqual(files_in(self.entry / "blobs"), blobs)
        for path, content in files.items():
            up = "../" * (2 + path.count("/"))
            self.assertEqual((snapshot / path).readlink(), Path(up, "blobs", etag(path, content)))

    def test_only_what_wick_reads_is_fetched(self):
        names = "modules.json sentence_bert_config.json preprocessor_config.json"
        names += " 1_Pooling/config.json 2_Dense/config.json 2_Dense/pytorch_model.bin"
        others = "README.md vocab.txt pytorch_model.bin onnx/config.json data_config.json"
        others += " checkpoint-1/model.safetensors 2_Dense/old/config.json é.txt .gitattributes"
        self.assert_chooses(MODEL | {name: name.encode() for name in names.split()}, others.split())

    def test_shards_come_in_one_format(self):
        wanted = {"config.json": b"{}", "a.safetensors": b"a", "b.safetensors": b"b"}
        wanted["model.safetensors.index.json"] = index_of("a.safetensors", "b.safetensors")
        self.assert_chooses(wanted, ["consolidated.safetensors", "pytorch_model.bin.index.json"])

    def test_an_old_tokenizer_and_an_adapter(self):
        names = ("vocab.json", "merges.txt", "adapter_config.json", "adapter_model.safetensors")
        self.assert_chooses({name: name.encode() for name in names}, ["training_args.bin"])

    def test_a_tokenizer_needs_no_weights(self):
        self.assert_chooses({"vocab.txt": b"a"}, ["model.safetensors"], "--no-weights")
        self.hub.commit({"config.json": b"{}", "model.gguf": b""})
        self.assert_fails("has neither model.safetensors nor pytorch_model.bin")

    def test_hashes_are_right_around_the_ends_of_blocks(self):
        sizes = (0, 1, 47, 48, 55, 56, 57, 63, 64, 65, 119, 120, (1 << 20) + 1)
        names = ("config.json", "model.safetensors")
        rng = random.Random(1)
        self.assert_chooses(
            {f"{n}_a/{name}": rng.randbytes(n) for n in sizes for name in names}, []
        )

    def test_revisions(self):
        other = MODEL | {"config.json": b"{ }"}
        commit = self.hub.commit(other, "refs/pr/1")
        self.assertEqual(files_in(self.download("org/net", "--revision", "refs/pr/1")), other)
        self.assertEqual(files_in(self.download(f"org/net@{self.commit}")), MODEL)
        self.assertEqual(files_in(self.entry / "refs"), {"refs/pr/1": commit.encode()})
        self.assertEqual(self.hub.fetched().count("model.safetensors"), 1)
        self.assert_fails("does not have the revision v9", "download", "org/net@v9")
        self.assert_fails("another revision", "download", "org/net@a", "--revision", "b")

    def test_a_branch_moves_on_only_once_its_new_commit_is_whole(self):
        old = self.download()
        commit = self.hub.commit(MODEL | {"tokenizer.json": b"[2]"})
        self.hub.faults = {"tokenizer.json": lambda request: request.reply(410)}
        self.assert_fails("answers HTTP 410 for tokenizer.json")
        self.assertEqual(self.download(HF_HUB_OFFLINE="1"), old)
        self.hub.faults = {}
        self.assertEqual(self.download().name, commit)
        self.assertEqual(files_in(old), MODEL)

    def test_blobs_in_the_cache_are_reused_if_they_are_right(self):
        self.blob.parent.mkdir(parents=True)
        self.blob.write_bytes(WEIGHTS)
        self.blob.with_name(etag("config.json", b"{}")).write_bytes(b"xx")
        self.assertEqual(files_in(self.download()), MODEL)
        self.assertEqual(self.hub.fetched(), ["config.json", "tokenizer.json"])
        self.blob.write_bytes(WEIGHTS[:9])
        self.assertEqual(files_in(self.download()), MODEL)

    def test_weights_in_the_cache_are_not_fetched_in_another_format(self):
        snapshot = self.entry / "snapshots" / self.hub.commit(MODEL | {"pytorch_model.bin": b"a"})
        snapshot.mkdir(parents=True)
        (snapshot / "pytorch_model.bin").write_bytes(b"a")
        self.download()
        self.assertEqual(self.hub.fetched(), ["config.json", "tokenizer.json"])


class Failures(DownloadTest):
    def test_a_broken_connection_is_resumed(self):
        self.hub.faults = {"safetensors": lambda request: request.send_file(WEIGHTS, 120_000)}
        self.assertEqual(files_in(self.download()), MODEL)
        ranges = [headers["Range"] for headers in self.hub.headers[-3:]]
        self.assertEqual(ranges, [None, "bytes=120000-", "bytes=240000-"])

    def test_a_server_that_cannot_resume(self):
        self.hub.faults = {"safetensors": lambda request: request.reply(200, WEIGHTS, None, 9)}
        self.assert_fails("the connection to http://127.0.0.1")
        self.assert_no_model()
        wrong_part = {"Content-Range": "bytes 5-299999/300000"}
        self.hub.faults = {"safetensors": lambda r: r.reply(206, WEIGHTS[5:], wrong_part)}
        self.assert_fails("sends another part of model.safetensors")
        self.hub.faults = {"safetensors": lambda request: request.reply(200, WEIGHTS)}
        self.assertEqual(files_in(self.download()), MODEL)

    def test_a_kill_leaves_no_model_and_loses_no_bytes(self):
        self.stall_weights()
        process = self.start("download", "org/net")
        self.wait_until(self.has_stalled)
        process.kill()
        process.wait()
        self.assert_no_model()
        self.hub.faults = {}
        self.assertEqual(files_in(self.download()), MODEL)
        self.assertEqual(self.hub.headers[-1]["Range"], "bytes=100000-")

    def test_a_damaged_remnant_is_dropped(self):
        self.blob.parent.mkdir(parents=True)
        for remnant in (b"damaged", WEIGHTS + b"more"):
            self.partial.write_bytes(remnant)
            self.assertEqual(files_in(self.download()), MODEL)
            self.blob.unlink()

    def test_a_write_that_fails_leaves_no_model(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

        # Python ignores SIGXFSZ, so the write fails as on a full disk.
        process = self.start(
            "download", "org/net", preexec_fn=limit_file_size, restore_signals=False
        )
        self.assertIn(f"cannot write {self.partial}", process.communicate()[1])
        self.assert_no_model()
        self.assertEqual(files_in(self.download()), MODEL)

    def test_what_cannot_fit_is_not_started(self):
        huge = entry_of("model.safetensors", b"")
        huge["lfs"]["size"] = 1 << 46
        self.hub.faults = {"/tree/": lambda r: r.reply(200, [entry_of("config.json", b""), huge])}
        self.assert_fails("it needs 70368745 MB more")
        self.assertEqual(self.hub.fetched(), [])

    def test_downloads_at_once_fetch_each_file_once(self):
        go_on = self.stall_weights()
        processes = [self.start("download", "org/net") for _ in range(3)]
        self.wait_until(self.has_stalled)
        for process in processes:
            self.assertIn("Downloading org/net", process.stderr.readline())
        go_on.set()
        for process in processes:
            self.assertEqual(files_in(Path(process.communicate()[0].strip())), MODEL)
        self.assertCountEqual(self.hub.fetched(), MODEL)

    def test_the_lock_of_huggingface_hub_is_waited_for(self):
        lock = self.cache / ".locks/models--org--net" / f"{self.blob.name}.lock"
        lock.parent.mkdir(parents=True)
        with lock.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            process = self.start("download", "org/net")
            self.wait_until(lambda: "tokenizer.json" in self.hub.fetched())
            self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.3)
            self.blob.write_bytes(WEIGHTS)
        self.assertEqual(files_in(Path(process.communicate()[0].strip())), MODEL)
        self.assertNotIn("model.safetensors", self.hub.fetched())

    def test_wrong_bytes_are_refused(self):
        for path, content, message in (
            ("config.json", b"[]", "config.json does not have the hash"),
            ("model.safetensors", WEIGHTS[::-1], "model.safetensors does not have the hash"),
            ("model.safetensors", WEIGHTS + b"!", "is longer than the 300000 bytes"),
            ("model.safetensors", b"", "breaks off after 0 of its 300000 bytes"),
        ):
            self.hub.faults = {path: lambda request, body=content: request.reply(200, body)}
            self.assert_fails(message)
            self.assert_no_model()
            self.assertFalse(self.blob.exists())

    def test_a_busy_server_is_asked_again(self):
        def busy_once(request):
            self.hub.faults = {}
            request.reply(503)

        self.hub.faults = {"config.json": busy_once}
        self.assertEqual(files_in(self.download()), MODEL)

    def test_a_silent_server_times_out(self):
        self.hub.faults["/revision/"] = lambda request: select.select([request.rfile], [], [], 30)
        self.assert_fails("has sent nothing for 1 s", HF_HUB_DOWNLOAD_TIMEOUT="1")

    def test_only_a_complete_copy_stands_in_for_the_hub(self):
        self.assert_fails("HF_HUB_OFFLINE is set", HF_HUB_OFFLINE="true")
        self.assertEqual(self.hub.requests, [])
        snapshot = self.download(HF_HUB_OFFLINE="0")
        self.hub.faults = {"/": lambda request: setattr(request, "close_connection", True)}
        self.assertEqual(self.download(), snapshot)
        (snapshot / "tokenizer.json").unlink()
        self.assert_fails("the connection to")
        self.assert_fails("no complete copy", HF_HUB_OFFLINE="1")

    def test_without_libcurl_the_error_says_what_else_to_do(self):
        for name in ("libcurl.so.4", "libcurl-gnutls.so.4"):
            (self.folder / name).write_text("no library")
        self.assert_fails("has no libcurl. Install it", LD_LIBRARY_PATH=str(self.folder))


class Guards(DownloadTest):
    def tokens_seen_by(self, server):
        return {headers["Authorization"] for headers in server.headers}

    def test_the_token_comes_from_the_environment_or_the_file(self):
        self.cache.parent.mkdir()
        (self.cache.parent / "token").write_text("\ufeffsaved\r\n")
        (self.folder / "other").write_text("other")
        for environment, header in (
            ({"HF_TOKEN": TOKEN}, f"Bearer {TOKEN}"),
            ({}, "Bearer saved"),
            ({"HF_TOKEN_PATH": "other"}, "Bearer other"),
            ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
        ):
            self.hub.headers.clear()
            self.download(**environment)
            self.assertEqual(self.tokens_seen_by(self.hub), {header})
        self.assert_fails("the token has a space", HF_TOKEN=f"{TOKEN}\r\nX-More: 1")

    def test_the_token_goes_to_no_other_port_or_host_nor_back_from_one(self):
        store = self.new_server()
        store.faults = {
            "/signed": lambda request: request.send_file(WEIGHTS),
            "/bounce": lambda request: request.redirect(f"{self.hub.url}/back"),
            "/page": lambda request: request.reply(200, [entry_of("vocab.txt", b"")]),
        }
        entries = [entry_of(*file) for file in MODEL.items()]
        self.hub.faults = {
            "/tree/": lambda r: r.reply(200, entries, {"Link": f'<{store.url}/page>; rel="next"'}),
            "model.safetensors": lambda request: request.redirect(f"{store.url}/signed"),
            "config.json": lambda request: request.redirect(f"{store.url}/bounce"),
            "tokenizer.json": lambda request: request.redirect("/moved"),
            "/moved": lambda r: r.redirect(f"//localhost:{self.hub.server_port}/renamed"),
            "/back": lambda request: request.send_file(b"{}"),
            "/renamed": lambda request: request.send_file(b"[]"),
        }
        self.assertEqual(files_in(self.download(HF_TOKEN=TOKEN)), MODEL)
        self.assertEqual(self.tokens_seen_by(store), {None})
        seen = zip(self.hub.requests, self.hub.headers, strict=True)
        without = [path for path, headers in seen if "Authorization" not in headers]
        self.assertEqual(without, ["/back", "/renamed"])

    def test_errors_show_neither_the_token_nor_a_signature(self):
        self.assert_fails("private or gated and needs HF_TOKEN", "download", "org/other")
        self.assert_fails("the token gives no access", "download", "org/other", HF_TOKEN=TOKEN)
        self.hub.faults = {"/revision/": lambda r: r.reply(200, {"sha": TOKEN})}
        self.assert_fails('sha is "[token]"', HF_TOKEN=TOKEN)
        self.hub.faults = {
            "/signed": lambda request: request.reply(410),
            "config.json": lambda request: request.redirect(f"/signed?key={TOKEN}"),
        }
        self.assert_fails("answers HTTP 410")
        endpoint = self.hub.url.replace("//", f"//user:{TOKEN}@")
        self.assert_fails("HF_ENDPOINT must have the form", HF_ENDPOINT=endpoint)

    def test_redirects_stay_on_the_web_and_end(self):
        for location, message in (
            (f"file://{self.folder}/config.json", "no http or https URL"),
            ("config.json", "over 10 redirects"),
        ):
            self.hub.faults = {"config.json": lambda request, to=location: request.redirect(to)}
            self.assert_fails(message)

    def test_no_name_leads_out_of_the_cache(self):
        for name in ("../net", "org/..", "/net", "a/b/c", "org--net", "a\\b", "org/net@../x", ""):
            self.assert_fails("has the form [OWNER/]NAME[@REVISION]", "download", name)
        self.assert_fails("not the name of a branch", "download", "org/net", "--revision", "../x")
        self.assertEqual((self.hub.requests, list(self.folder.iterdir())), ([], []))

    def test_nothing_from_the_server_leads_out_of_the_cache(self):
        config = entry_of("config.json", b"{}")
        out = "../../../../escaped"
        for part, body, message in (
            ("/revision/", {"sha": out}, "not the hash of a commit"),
            ("/tree/", [config | {"path": f"1_a/{out}/config.json"}], "leads out"),
            ("/tree/", [config | {"path": f"{self.folder}/config.json"}], "leads out"),
            ("/tree/", [config | {"path": "1_a\\..\\..\\config.json"}], "leads out"),
            ("/tree/", [config | {"oid": out}], "not a hash"),
            ("/tree/", [config | {"lfs": {"oid": out.ljust(64, "a"), "size": 2}}], "not a hash"),
            ("/tree/", [config | {"size": -1}], "which no file can have"),
            ("/tree/", b"<html>", "not valid JSON"),
        ):
            self.hub.faults = {part: lambda request, answer=body: request.reply(200, answer)}
            self.assert_fails(message)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.hub.faults = {}
        for shard, message in ((out, "beside the index"), ("absent", "not a file of the model")):
            self.hub.commit({"config.json": b"{}", "model.safetensors.index.json": index_of(shard)})
            self.assert_fails(message)
            self.assert_no_model()


class ByItself(DownloadTest):
    def setUp(self):
        super().setUp()
        write_bert(self.folder / "bert")
        # Without this optional file the model loads all the same, but "A" is an unknown word.
        (self.folder / "bert/sentence_bert_config.json").write_text('{"do_lower_case": true}')
        self.files = files_in(self.folder / "bert")
        self.commit = self.hub.commit(self.files)
        self.snapshot = self.entry / "snapshots" / self.commit

    def embed(self, name="org/net", word="a", **environment):
        result = self.wick("embed", name, "A", "--json", **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        for got, wanted in zip(json.loads(result.stdout)[0], vector_of(word), strict=True):
            self.assertAlmostEqual(got, wanted, delta=1e-5)
        return result.stderr

    def cache_as_another_tool_would(self):
        shutil.copytree(self.folder / "bert", self.snapshot)
        (self.entry / "refs").mkdir()
        (self.entry / "refs/main").write_text(self.commit)

    def test_a_missing_model_is_fetched_once(self):
        self.assertEqual(self.embed(), "Downloading org/net (0.0 MB)\n")
        self.hub.requests.clear()
        self.assertEqual((self.embed(), self.hub.requests), ("", []))

    def test_each_command_fetches(self):
        for words in (
            ("generate", "org/net", "a"),
            ("classify", "org/net", "bert/config.json"),
            ("train", "--data", "bert", "--pretrained", "org/net"),
        ):
            self.wick(*words)
            self.assertEqual(files_in(self.snapshot), self.files, words)
            shutil.rmtree(self.entry)

    def test_a_name_can_have_a_revision(self):
        self.hub.commit(self.files | {"sentence_bert_config.json": b"{}"}, "cased")
        self.embed("org/net@cased", "?")
        self.embed(f"org/net@{self.commit}")
        self.embed("org/net@cased", "?", HF_HUB_OFFLINE="1")

    def test_offline_nothing_is_asked(self):
        words = ("embed", "org/net", "a")
        self.assert_fails("run `wick download org/net`", *words, HF_HUB_OFFLINE="1")
        self.assertEqual(self.hub.requests, [])

    def test_a_copy_that_lacks_an_optional_file_is_completed_or_refused(self):
        self.download()
        (self.snapshot / "sentence_bert_config.json").unlink()
        words = ("embed", "org/net", "A")
        self.assert_fails("has no sentence_bert_config.json", *words, HF_HUB_OFFLINE="1")
        self.hub.faults = {"/": lambda request: request.reply(410)}
        self.assert_fails("has no sentence_bert_config.json", *words)
        self.hub.faults = {}
        self.embed()

    def test_another_tools_copy_is_completed_at_its_own_commit(self):
        self.cache_as_another_tool_would()
        (self.snapshot / "sentence_bert_config.json").unlink()
        self.hub.commit(MODEL)
        self.embed()
        self.assertEqual(self.hub.fetched(), ["sentence_bert_config.json"])
        self.assertEqual((self.entry / "refs/main").read_text(), self.commit)

    def test_another_tools_copy_works_without_the_hub(self):
        self.cache_as_another_tool_would()
        self.hub.faults = {"/": lambda request: request.reply(401)}
        self.assertIn("Trying the cached copy", self.embed())
        (self.entry / "trees").mkdir()
        listing = {"format_version": 1, "files": {name: {} for name in (*self.files, "README.md")}}
        (self.entry / f"trees/{self.commit}.json").write_text(json.dumps(listing))
        self.hub.requests.clear()
        self.assertEqual((self.embed(), self.hub.requests), ("", []))

    def test_a_mistyped_path_is_called_one(self):
        for path in ("./bret", "a/b/bert", "/bert"):
            self.assert_fails(f'there is no folder "{path}"', "embed", path, "a")
        self.embed("bert")
        self.assertEqual(self.hub.requests, [])
        self.assert_fails('there is no folder "bret", and Wick cannot', "embed", "bret", "a")
        self.assertFalse(self.cache.exists())

    def test_a_terminal_gets_a_bar(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        output = self.start("embed", "org/net", "a", "--json", stderr=terminal).communicate()[0]
        self.assertEqual(len(json.loads(output)), 1)
        shown = b""
        while select.select([screen], [], [], 0.1)[0]:
            shown += os.read(screen, 1 << 16)
        self.assertRegex(shown.decode(), r"model.safetensors █+ 100%  0.0/0.0 MB\r\x1b\[K$")

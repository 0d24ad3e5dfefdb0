"""Runs `wick embed` and `wick generate` as a user would, on models whose answers are known."""

import json
import os
import pty
import select
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from running import PROGRAM

WORDS = ["?", "a", "b", "c", "\x1b[2J", "end"]
N = len(WORDS)
ZEROS = [[0] * N] * N
IDENTITY = [[int(i == j) for j in range(N)] for i in range(N)]
SIZES = {
    "vocab_size": N,
    "hidden_size": N,
    "intermediate_size": N,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "max_position_embeddings": N,
}
TOKENIZER = {
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": False},
    "model": {
        "type": "WordPiece",
        "unk_token": "?",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 9,
        "vocab": {word: i for i, word in enumerate(WORDS)},
    },
}


def write_model(folder, config, weights):
    header, data = {}, b""
    for name, values in weights.items():
        shape = [N, N] if isinstance(values[0], list) else [N]
        numbers = [x for row in values for x in row] if len(shape) == 2 else values
        ends = [len(data), len(data) + 4 * len(numbers)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": ends}
        data += struct.pack(f"<{len(numbers)}f", *numbers)
    text = json.dumps(header).encode()
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (folder / "config.json").write_text(json.dumps(SIZES | config))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))


def write_bert(folder):
    """Its layer adds nothing, so a token's state is its one-hot vector, normalised."""
    tables = {"word": IDENTITY, "position": ZEROS, "token_type": ZEROS}
    weights = {f"embeddings.{name}_embeddings.weight": table for name, table in tables.items()}
    layer = "encoder.layer.0."
    for name in ("embeddings", layer + "attention.output", layer + "output"):
        weights |= {f"{name}.LayerNorm.weight": [1] * N, f"{name}.LayerNorm.bias": [0] * N}
    projections = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in (*projections, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights |= {f"{layer}{name}.weight": ZEROS, f"{layer}{name}.bias": [0] * N}
    write_model(folder, {"model_type": "bert", "type_vocab_size": N}, weights)
    modules = [
        {"path": path, "type": f"sentence_transformers.models.{kind}"}
        for path, kind in (("", "Transformer"), ("1_Pooling", "Pooling"))
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "mean"}')


def vector_of(*words):
    shares = [words.count(word) / len(words) for word in WORDS]
    return [(N * share - 1) / (N - 1) ** 0.5 for share in shares]


def write_llama(folder):
    """Each word's likeliest successor is the next in the list."""
    weights = {
        "model.embed_tokens.weight": IDENTITY,
        "model.norm.weight": [1] * N,
        "lm_head.weight": IDENTITY[-1:] + IDENTITY[:-1],
    }
    for name in ("input_layernorm", "post_attention_layernorm"):
        weights[f"model.layers.0.{name}.weight"] = [1] * N
    for name in (*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"):
        weights[f"model.layers.0.{name}_proj.weight"] = ZEROS
    write_model(folder, {"model_type": "llama", "eos_token_id": N - 1}, weights)


class Text(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
        write_bert(cls.folder / "bert")
        write_llama(cls.folder / "llama")

    def wick(self, *words, given=b"", stdout=subprocess.PIPE):
        return subprocess.run(
            [PROGRAM, *words],
            cwd=self.folder,
            input=given,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, "HF_HUB_CACHE": str(self.folder)},
        )

    def output(self, *words, given=b""):
        result = self.wick(*words, given=given)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout.decode()

    def assert_fails(self, result, status, message):
        self.assertEqual((result.returncode, result.stdout), (status, b""))
        self.assertIn(message, result.stderr.decode())

    def assert_vectors(self, got, wanted, delta=1e-5):
        for vector, expected in zip(got, wanted, strict=True):
            for x, y in zip(vector, expected, strict=True):
                self.assertAlmostEqual(x, y, delta=delta)

    def test_embed_prints_a_vector_for_each_text(self):
        wanted = [vector_of("a"), vector_of("b", "c", "c")]
        lines = self.output("embed", "bert", "a", "b c c").splitlines()
        self.assert_vectors([map(float, line.split()) for line in lines], wanted)
        for flags, delta in (
            ((), 1e-5),
            (("--device", "sim"), 1e-5),
            (("--dtype", "float16"), 1e-2),
            (("--quantize", "int8"), 1e-2),
        ):
            printed = self.output("embed", "bert", "--json", "a", "b c c", *flags)
            self.assert_vectors(json.loads(printed), wanted, delta)

    def test_embed_reads_lines_as_they_are_saved(self):
        given = b"\xef\xbb\xbfa\r\n" + b"b\n" * 1100 + b"a c"
        wanted = [vector_of("a"), *[vector_of("b")] * 1100, vector_of("a", "c")]
        self.assert_vectors(json.loads(self.output("embed", "bert", "--json", given=given)), wanted)
        self.assertEqual(json.loads(self.output("embed", "bert", "--json")), [])
        self.assert_fails(self.wick("embed", "bert", given=b"a\ncaf\xe9\n"), 1, "line 2")

    def test_embed_takes_each_kind_of_line_end_but_no_zero_bytes(self):
        def embedded(given):
            return json.loads(self.output("embed", "bert", "--json", given=given))

        self.assert_vectors(embedded(b"a\rb\r\nc\ra\n"), [vector_of(word) for word in "abca"])
        for encoding in ("utf-16-le", "utf-16-be", "utf-16", "utf-32-le"):
            result = self.wick("embed", "bert", given="a\nb\n".encode(encoding))
            self.assert_fails(result, 1, "it must be UTF-8")

    def test_embed_answers_a_pipe_when_the_input_pauses(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([PROGRAM, "embed", "bert"], cwd=self.folder, **pipes) as process:
            # An unfinished line, or a CR whose LF is still to come, holds back no answer.
            for given, words in ((b"a\nb ", "a"), (b"c\r", "bc"), (b"\nc\n", "c")):
                process.stdin.write(given)
                self.assertTrue(select.select([process.stdout], [], [], 60)[0], "no answer came")
                answer = map(float, process.stdout.readline().split())
                self.assert_vectors([answer], [vector_of(*words)])
            self.assertEqual(process.communicate()[0], b"")
        self.assertEqual(process.returncode, 0)

    def test_embed_refuses_a_long_text_unless_told_what_to_do(self):
        long = "a " * N + "b c"
        result = self.wick("embed", "bert", "a", long)
        self.assert_fails(result, 1, "text 2 has 8 tokens, but the model reads at most 6")
        result = self.wick("embed", "bert", given=b"a\n" * 1100 + long.encode())
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"line 1101 of standard input has 8 tokens", result.stderr)
        for way, words in (("truncate", "a"), ("average", long.split())):
            printed = self.output("embed", "bert", long, "--json", "--long-texts", way)
            self.assert_vectors(json.loads(printed), [vector_of(*words)])

    def test_embed_does_not_guess_a_pooling(self):
        entry = self.folder / "models--org--partial"
        unfetched = shutil.ignore_patterns("modules.json", "1_Pooling")
        shutil.copytree(self.folder / "bert", entry / "snapshots/abc", ignore=unfetched)
        (entry / "refs").mkdir()
        (entry / "refs/main").write_text("abc")
        for advice in ("--pooling mean", "wick download org/partial"):
            self.assert_fails(self.wick("embed", "org/partial", "a"), 1, advice)
        for pooling, words in (("mean", "abc"), ("cls", "a"), ("lasttoken", "c")):
            printed = self.output("embed", "org/partial", "a b c", "--json", "--pooling", pooling)
            self.assert_vectors(json.loads(printed), [vector_of(*words)])

    def test_square_brackets_are_part_of_an_argument(self):
        printed = self.output("embed", "bert", "[a,b]", "[]", "--json", "[c]", "--", "-a")
        wanted = [vector_of(*words) for words in ("?a?b?", "??", "?c?", "?a")]
        self.assert_vectors(json.loads(printed), wanted)

    def test_a_tokenizer_config_that_would_change_the_ids_is_refused(self):
        folder = shutil.copytree(self.folder / "llama", self.folder / "configured")
        normalizer = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True}
        bert = TOKENIZER | {"normalizer": normalizer | {"lowercase": True}}
        plain = TOKENIZER | {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False}}
        spaced = plain | {"normalizer": {"type": "Prepend", "prepend": "_"}}
        for tokenizer, key, agreeing, disagreeing in (
            (bert, "do_lower_case", True, False),
            (TOKENIZER, "do_lower_case", False, True),
            (bert, "strip_accents", None, False),
            (bert, "tokenize_chinese_chars", True, False),
            (plain, "add_prefix_space", False, True),
            (spaced, "add_prefix_space", True, False),
            (plain, "split_special_tokens", False, True),
        ):
            with self.subTest(key=key, value=disagreeing):
                (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
                (folder / "tokenizer_config.json").write_text(json.dumps({key: agreeing}))
                self.output("generate", folder, "a", "--max-tokens=1")
                (folder / "tokenizer_config.json").write_text(json.dumps({key: disagreeing}))
                result = self.wick("generate", folder, "a")
                self.assert_fails(result, 1, f"tokenizer_config.json: {key}")

    def test_a_model_of_another_kind_is_sent_to_its_command(self):
        for name, config in (
            ("vit", {"model_type": "vit"}),
            ("timm", {"architecture": "resnet18"}),
        ):
            (self.folder / name).mkdir()
            (self.folder / name / "config.json").write_text(json.dumps(config))
        (self.folder / "run").mkdir()
        header = b'{"__metadata__": {"model": "cnn"}}'
        (self.folder / "run/model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header)
        for model, owner, others in (
            ("bert", "embed", ["generate", "transcribe"]),
            ("llama", "generate", ["transcribe"]),
            ("vit", "classify", ["generate", "rerank", "tag", "answer"]),
            ("timm", "classify", ["generate", "embed"]),
            ("run", "predict", ["generate", "embed", "classify"]),
        ):
            for command in others:
                self.assert_fails(self.wick(command, model, "a"), 1, f"wick {owner}")

    def test_a_dtype_too_narrow_for_the_weights_is_refused(self):
        write_model(self.folder / "large", {"model_type": "bert"}, {"w": [1e6] * N})
        result = self.wick("embed", "large", "a", "--pooling", "mean", "--dtype", "float16")
        self.assert_fails(result, 1, "too large for float16")

    def test_generate_prints_what_follows(self):
        self.assertEqual(self.output("generate", "llama", "?"), " a b c \x1b[2J\n")
        flags = ("--max-tokens", "2", "--device", "sim", "--dtype", "bfloat16", "--threads", "1")
        self.assertEqual(
            json.loads(self.output("generate", "llama", "c a", "--json", *flags)),
            {"text": " b c", "ids": [2, 3], "prompt_ids": [3, 1], "finish_reason": "max_tokens"}
            | {"counts": {"prompt": 2, "cached": 0, "generated": 2}},
        )

    def test_generate_takes_int8_weights(self):
        words = ("generate", "llama", "?", "--quantize")
        self.assertEqual(self.output(*words, "int8"), " a b c \x1b[2J\n")
        self.assert_fails(self.wick(*words, "int4"), 2, "int4 not in {int8,q8_0,")

    def test_a_profile_goes_to_standard_error_and_its_trace_to_a_file(self):
        words = ("embed", "bert", "--profile", "a")
        result = self.wick(*words)
        self.assertEqual(result.stdout.decode(), self.output("embed", "bert", "a"))
        self.assertRegex(result.stderr.decode(), r"\nlayer_norm +3 ")
        events = json.loads((self.folder / "wick-trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event["name"] == "layer_norm" for event in events), 3)
        self.assert_fails(self.wick(*words, "--trace", "no/trace.json"), 2, "there is no folder no")
        self.assert_fails(self.wick("embed", "bert", "a", "--trace", "t"), 2, "requires --profile")

    def test_a_model_cannot_steer_the_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.wick("generate", "llama", "b", stdout=theirs)
        shown = b""
        while not shown.endswith(b"\n"):
            shown += os.read(ours, 100)
        self.assertEqual(shown, b" c [2J\r\n")

    def test_a_seed_fixes_the_draws(self):
        def drawn(seed, *flags):
            return self.output(
                "generate", "llama", "a", "--temperature=9", f"--seed={seed}", *flags
            )

        texts = [drawn(seed) for seed in range(4)]
        self.assertEqual([drawn(seed) for seed in range(4)], texts)
        self.assertGreater(len(set(texts)), 1)
        for flag in ("--top-k=1", "--top-p=0.1"):
            self.assertEqual({drawn(seed, flag) for seed in range(4)}, {" b c \x1b[2J\n"})

    def test_a_full_context_is_reported(self):
        result = self.wick("generate", "llama", "a " * N)
        self.assertEqual((result.returncode, result.stdout), (0, b" b\n"))
        self.assertIn(b"context is full", result.stderr)
        self.assert_fails(self.wick("generate", "llama", "a " * (N + 1)), 1, "holds only 6")

    def test_mistakes_are_named(self):
        self.assert_fails(self.wick("embed", "org/net", "a"), 1, "wick download org/net")
        self.assert_fails(self.wick("embed", "llama", "a"), 1, "--pooling mean")
        self.assert_fails(self.wick("generate", "bert", "a"), 1, 'model_type is "bert"')
        self.assert_fails(self.wick("generate", "llama", ""), 1, "the prompt is empty")
        for flag in ("--temperature=nan", "--top-p=1.5", "--top-k=-1", "--dtype=int8"):
            self.assert_fails(self.wick("generate", "llama", "a", flag), 2, flag.split("=")[0])

"""Runs `wick chat`, and the flags that it shares with `wick generate`, on a scripted model."""

import json
import os
import pty
import signal
import subprocess
from itertools import pairwise

from running import PROGRAM, ProgramTest
from tiny_models import write_weights

SPECIAL = ["<eos>", "<user>", "<assistant>", "<end>", "<endless>"]
TOKENS = [*SPECIAL, "Hel", "lo", "\x1b[2J", *"0123456789!abgo"]
TEMPLATE = (
    "{% for m in messages %}{{ '<assistant>' if m.role == 'assistant' else '<user>' }}"
    "{{ m.content }}<end>{% endfor %}{% if add_generation_prompt %}"
    "{{ '<endless>' if messages[-1].content == 'go' else '<assistant>' }}{% endif %}"
)
CHAINS = (["<assistant>", "Hel", "lo", "\x1b[2J", "<end>"], ["<endless>", "!", "!"])
TOKENS += sorted(set("".join(TOKENS[5:8])) - set(TOKENS))
N = 32


def write_chat_model(folder, context, template=TEMPLATE):
    """Each token's likeliest successor is the next in its chain. It answers "go" without end."""
    follows = {(TOKENS.index(b), TOKENS.index(a)) for chain in CHAINS for a, b in pairwise(chain)}
    weights = {
        "model.embed_tokens.weight": [[int(i == j) for j in range(N)] for i in range(N)],
        "model.norm.weight": [1] * N,
        "lm_head.weight": [[int((i, j) in follows) for j in range(N)] for i in range(N)],
    }
    for name in ("input_layernorm", "post_attention_layernorm"):
        weights[f"model.layers.0.{name}.weight"] = [1] * N
    for name in (*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"):
        weights[f"model.layers.0.{name}_proj.weight"] = [[0] * N] * N
    flags = dict.fromkeys(("normalized", "single_word", "lstrip", "rstrip"), False)
    files = {
        "config": dict.fromkeys(("vocab_size", "hidden_size", "intermediate_size"), N)
        | {"model_type": "llama", "num_hidden_layers": 1, "num_attention_heads": 1}
        | {"eos_token_id": 0, "max_position_embeddings": context},
        "tokenizer_config": {"chat_template": template} if template else {},
        "tokenizer": {
            "added_tokens": [
                {"id": i, "content": token, "special": True} | flags
                for i, token in enumerate(SPECIAL)
            ],
            "decoder": {"type": "Fuse"},
            "model": {"type": "BPE", "merges": [], "vocab": {t: i for i, t in enumerate(TOKENS)}},
        },
    }
    folder.mkdir()
    write_weights(folder / "model.safetensors", weights)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


class Chat(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        write_chat_model(cls.folder / "short", 64)
        write_chat_model(cls.folder / "long", 1 << 20)
        write_chat_model(cls.folder / "plain", 64, None)

    def start(self, *words, stdin=subprocess.PIPE):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": stdin}
        process = subprocess.Popen([PROGRAM, "chat", *words], cwd=self.folder, text=True, **pipes)
        self.addCleanup(process.kill)
        return process

    def chat(self, given, *words, status=0):
        process = self.start(*words)
        output, errors = process.communicate(given)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def replies(self, given, *words):
        output, errors = self.chat(given, *words, "--json")
        return [json.loads(line) for line in output.splitlines()], errors

    def test_each_line_gets_a_reply_without_control_characters(self):
        self.assertEqual(self.chat("a\n\nb", "short"), ("Hello[2J\n" * 2, ""))

    def test_a_later_turn_finds_the_earlier_ones_in_the_cache(self):
        (first, second), _ = self.replies("a\nb\n", "short", "--system", "123")
        self.assertEqual(first["text"], "Hello\x1b[2J")
        self.assertEqual(first["counts"], {"prompt": 9, "cached": 0, "generated": 3})
        self.assertEqual(second["counts"], {"prompt": 17, "cached": 12, "generated": 3})

    def test_a_cut_reply_says_so(self):
        output, errors = self.chat("go\n", "short", "--max-tokens", "3")
        self.assertEqual(output, "!!!\n")
        self.assertIn("at the limit of 3 tokens", errors)
        self.assertIn("context is full", self.chat("go\n", "short")[1])

    def test_a_full_context_drops_old_turns_but_not_the_system_message(self):
        replies, errors = self.replies("aaaa\n" * 9, "short", "--system", "12")
        self.assertIn("forgets the oldest", errors)
        self.assertEqual([reply["finish_reason"] for reply in replies], ["end_of_text"] * 9)
        system = [TOKENS.index(token) for token in ("<user>", "1", "2", "<end>")]
        self.assertEqual(replies[-1]["prompt_ids"][:4], system)
        output, errors = self.chat("a" * 70 + "\nb\n", "short", status=1)
        self.assertEqual(output, "")
        self.assertIn("context holds only 64", errors)

    def test_at_a_terminal_ctrl_c_and_errors_end_only_the_turn(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.start("long", "--max-tokens", "1000000", stdin=theirs)
        for _ in range(2):
            os.write(ours, b"go\n")
            self.assertEqual(process.stdout.read(1), "!")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.stdout.readline().strip("!"), "\n")
        os.write(ours, b"a\n")
        self.assertEqual(process.stdout.readline(), "Hello[2J\n")
        os.write(ours, b"\x04")
        self.assertEqual(process.communicate()[1].count("left out of the history"), 2)
        self.assertEqual(process.returncode, 0)

        process = self.start("short", stdin=theirs)
        os.write(ours, b"a" * 70 + b"\n")
        while "context holds only" not in (line := process.stderr.readline()):
            self.assertNotEqual(line, "")
        os.write(ours, b"a\n")
        self.assertEqual(process.stdout.readline(), "Hello[2J\n")
        os.write(ours, b"\x04")
        process.communicate()

    def test_a_model_without_a_template_is_refused_before_any_input(self):
        self.assertIn("plain has no chat template", self.chat("", "plain", status=1)[1])

    def generated(self, prompt, *flags):
        result = self.wick("generate", "short", prompt, "--json", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_generate_takes_stop_strings_penalties_and_a_schema(self):
        stopped = self.generated("<assistant>", "--stop", "[]", "--stop", "llo")
        self.assertEqual((stopped["text"], stopped["finish_reason"]), ("He", "stop"))
        # The logit of "!" after "!" is 5.7, which this divides by 3, and all others are 0.
        weak = ("<endless>", "--repetition-penalty", "3")
        self.assertEqual(self.generated(*weak, "--presence-penalty", "2")["text"], "!")
        self.assertEqual(self.generated(*weak, "--frequency-penalty", "0.7")["text"], "!!!")
        flags = ("--temperature", "9", "--min-p", "1", "--max-tokens", "9")
        self.assertEqual(self.generated("<endless>", *flags)["text"], "!" * 9)
        (self.folder / "schema.json").write_text('{"const": 42}')
        self.assertEqual(self.generated("a", "--json-schema", "schema.json")["text"], "42")
        cut = self.wick("generate", "short", "a", "--json-schema", "schema.json", "--max-tokens=1")
        self.assertIn("at the limit of 1 token:", cut.stderr)

    def test_generate_gives_log_probabilities_in_its_json(self):
        first = self.generated("<assistant>", "--logprobs", "2")["logprobs"][0]
        self.assertEqual((first["id"], first["text"]), (5, "Hel"))
        best, second = (token["logprob"] for token in first["alternatives"])
        self.assertEqual(best, first["logprob"])
        self.assertAlmostEqual(best - second, N**0.5, 3)
        result = self.wick("generate", "short", "a", "--logprobs", "2")
        self.assert_refused(result, 2, "requires --json")

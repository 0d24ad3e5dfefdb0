"""Converts models whose answers are known to GGUF, and runs the commands on the files."""

import json

from running import ProgramTest
from test_text import TOKENIZER, N, vector_of, write_bert, write_llama


def change(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def write_convertible_bert(folder):
    """Its tokenizer has BERT's stages, and puts "?" before and "end" after each text."""
    write_bert(folder)
    normalizer = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True}
    change(
        folder / "tokenizer.json",
        normalizer=normalizer | {"lowercase": True, "strip_accents": None},
        post_processor={"type": "BertProcessing", "cls": ["?", 0], "sep": ["end", N - 1]},
    )


class Gguf(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        write_convertible_bert(cls.folder / "bert")
        write_llama(cls.folder / "llama")
        steps = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
        words = {"type": "BPE", "vocab": TOKENIZER["model"]["vocab"], "merges": []}
        change(cls.folder / "llama/tokenizer.json", model=words, pre_tokenizer=steps, decoder=steps)

    def output(self, *words):
        result = self.wick(*words)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_a_decoder_generates_from_its_file(self):
        written = self.output("convert", "llama", "llama.gguf", "--quantize", "Q4_K")
        self.assertEqual(written, "wrote 12 tensors to llama.gguf\n")
        self.assertEqual(self.output("generate", "llama.gguf", "a", "--max-tokens", "2"), "bc\n")

    def test_an_encoder_keeps_its_pooling(self):
        self.output("convert", "bert", "bert.gguf")
        found = map(float, self.output("embed", "bert.gguf", "A b a").split())
        for x, y in zip(found, vector_of("?", "a", "b", "a", "end"), strict=True):
            self.assertAlmostEqual(x, y, delta=1e-5)

    def test_inspect_describes_a_file_and_convert_takes_its_tensors(self):
        self.output("convert", "llama", "half.gguf", "--dtype", "float16")
        listing = json.loads(self.output("inspect", "half.gguf", "--json"))
        self.assertEqual(listing["format"], "gguf")
        self.assertEqual(listing["metadata"]["general.architecture"], "llama")
        types = {tensor["name"]: tensor["dtype"] for tensor in listing["tensors"]}
        self.assertEqual(types["output.weight"], "float16")
        self.assertEqual(types["output_norm.weight"], "float32")
        self.assertIn("12 tensors", self.output("convert", "half.gguf", "half.safetensors"))

    def test_converting_a_file_again_keeps_its_name(self):
        self.output("convert", "llama", "first.gguf")
        self.output("convert", "first.gguf", "second.gguf")
        listing = json.loads(self.output("inspect", "second.gguf", "--json"))
        self.assertEqual(listing["metadata"]["general.name"], "llama")

    def test_a_folder_of_files_asks_for_the_path_of_one(self):
        (self.folder / "files").mkdir()
        self.output("convert", "llama", "files/one.gguf")
        result = self.wick("generate", "files", "a")
        self.assert_refused(result, 1, "To load a GGUF file, give its own path")
        self.assertIn("one.gguf", result.stderr)

    def test_mistakes_are_refused_and_the_input_stays(self):
        self.output("convert", "llama", "kept.gguf")
        before = (self.folder / "kept.gguf").read_bytes()
        (self.folder / "short.gguf").write_bytes(before[:-100])
        for words, status, message in (
            (("convert", "kept.gguf", "kept.gguf"), 1, "would replace the input"),
            (("convert", "llama", "kept.gguf", "--quantize", "int8"), 1, "quantize to q8_0"),
            (("convert", "llama", "kept.gguf", "--select", "model"), 2, "not for GGUF"),
            (("convert", "kept.gguf", "a.npz", "--quantize", "q8_0"), 2, "ends in .gguf"),
            (("generate", "short.gguf", "a"), 1, "is cut off"),
            (("generate", "models/absent.gguf", "a"), 1, "there is no file"),
        ):
            with self.subTest(words):
                self.assert_refused(self.wick(*words), status, message)
        self.assertEqual((self.folder / "kept.gguf").read_bytes(), before)

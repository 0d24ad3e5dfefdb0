"""Runs the commands for pretrained models' tasks, on models whose answers are known."""

import json
import math
import subprocess
import wave

import tiny_models as tiny
from running import PROGRAM, ProgramTest, png

RELEVANCE = {"good": 2, "bad": -1}
MOODS = {"sad": {"bad": 3}, "glad\x1b": {"good": 3}}
NLI = {"contradiction": {"bad": 2}, "entailment": {"good": 2, "anna": 1}}
LONG = "is " * 11


def softmax(logits):
    return [math.exp(x) / sum(map(math.exp, logits)) for x in logits]


class TaskTest(ProgramTest):
    def run_with(self, words, given):
        return subprocess.run([PROGRAM, *words], cwd=self.folder, input=given, capture_output=True)

    def output(self, *words, given=b""):
        result = self.run_with(words, given)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        printed = result.stdout.decode()
        self.assertNotRegex(printed, "[\0-\x08\x0b-\x1f\x7f-\x9f]")
        return printed

    def parsed(self, *words, given=b""):
        return json.loads(self.output(*words, "--json", given=given))

    def assert_fails(self, status, message, *words, given=b""):
        result = self.run_with(words, given)
        self.assertEqual((result.returncode, result.stdout), (status, b""), result.stderr)
        self.assertIn(message, result.stderr.decode())

    def assert_close(self, got, wanted, delta=1e-4):
        for x, y in zip(got, wanted, strict=True):
            self.assertAlmostEqual(x, y, delta=delta)

    def assert_probabilities(self, result, labels, probabilities):
        wanted = sorted(zip(probabilities, range(len(labels)), labels, strict=True), reverse=True)
        got = result["predictions"]
        self.assertEqual([(p["index"], p["label"]) for p in got], [row[1:] for row in wanted])
        self.assert_close([p["probability"] for p in got], [row[0] for row in wanted])


class Rerank(TaskTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_classifier(cls.folder / "model", {"score": RELEVANCE})

    def test_json_keeps_the_order_and_lines_put_the_best_first(self):
        passages = ["bad", "good good", "is \x9b2j"]
        scores = [tiny.logit(RELEVANCE, "anna", passage) for passage in passages]
        self.assert_close(self.parsed("rerank", "model", "anna", *passages), scores)
        given = "\r\n".join(passages).encode()
        self.assert_close(self.parsed("rerank", "model", "anna", given=given), scores)
        self.assertEqual(
            self.output("rerank", "model", "anna", *passages),
            f"{scores[1]:.4f}\t2\tgood good\n{scores[2]:.4f}\t3\tis  2j\n{scores[0]:.4f}\t1\tbad\n",
        )
        self.assertEqual(self.parsed("rerank", "model", "anna"), [])

    def test_the_running_flags_keep_the_score(self):
        for flags in (("--device", "sim"), ("--dtype", "float16"), ("--quantize", "int8")):
            got = self.parsed("rerank", "model", "anna", "good", "--threads", "1", *flags)
            self.assert_close(got, [tiny.logit(RELEVANCE, "anna", "good")], 2e-2)

    def test_a_long_passage_is_named_as_a_user_counts(self):
        words = ("rerank", "model", "anna")
        self.assert_fails(1, "passage 2, with the query, has 15 tokens", *words, "good", LONG)
        given = b"good\n" * 1100 + LONG.encode()
        self.assert_fails(1, "line 1101 of standard input, with", *words, given=given)
        self.assert_fails(1, "give --long-texts truncate", *words, LONG)
        got = self.parsed(*words, LONG + "good", "--long-texts", "truncate")
        self.assert_close(got, [tiny.logit(RELEVANCE, "anna", "is " * 8)])

    def test_an_adapter_changes_the_score(self):
        tiny.write_adapter(self.folder / "lora", "classifier", tiny.picks({"anna": 1})[0], [5])
        got = self.parsed("rerank", "model", "anna", "good", "--adapter", "lora")
        self.assert_close(got, [tiny.logit(RELEVANCE | {"anna": 5}, "anna", "good")])
        self.assert_fails(1, "--adapter", "rerank", "lora", "anna", "good")


class ClassifyTexts(TaskTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_classifier(cls.folder / "moods", MOODS)
        tiny.write_classifier(cls.folder / "nli", NLI)

    def test_each_text_gets_the_models_classes(self):
        texts = ["good", "bad \x9b2j"]
        results = self.parsed("classify", "moods", *texts)
        self.assertEqual(results, self.parsed("classify", "moods", given="\n".join(texts).encode()))
        for text, result in zip(texts, results, strict=True):
            self.assertEqual((list(result), result["text"]), (["text", "predictions"], text))
            logits = [tiny.logit(weights, text) for weights in MOODS.values()]
            self.assert_probabilities(result, list(MOODS), softmax(logits))
        lines = self.output("classify", "moods", *texts, "--top-k", "1")
        self.assertRegex(lines, r"^good\n +[\d.]+%  glad \nbad  2j\n +[\d.]+%  sad\n$")

    def test_an_nli_model_takes_labels_of_your_own(self):
        labels = ["bad", "anna"]
        flags = ("--hypothesis-template", "is {}", "--label", "bad", "--label", "anna", "good")
        no, yes = ([tiny.logit(w, "good", f"is {x}") for x in labels] for w in NLI.values())
        (result,) = self.parsed("classify", "nli", *flags)
        self.assert_probabilities(result, labels, softmax(yes))
        (self.folder / "labels").write_bytes(b"\xef\xbb\xbfbad \r\n\r\nanna\r\n")
        from_file = self.parsed("classify", "nli", *flags[:2], "--labels", "labels", "good")
        self.assertEqual(from_file, [result])
        (result,) = self.parsed("classify", "nli", *flags, "--multi-label")
        each = [softmax(pair)[1] for pair in zip(no, yes, strict=True)]
        self.assert_probabilities(result, labels, each)

    def test_what_cannot_work_is_refused(self):
        self.assert_fails(1, "need an NLI model", "classify", "moods", "good", "--label", "x")
        self.assert_fails(1, "given twice", "classify", "nli", "is", *("--label", "x") * 2)
        self.assert_fails(2, "--multi-label is for", "classify", "nli", "is", "--multi-label")
        self.assert_fails(1, "text 2 has 13 tokens", "classify", "moods", "is", LONG)
        self.assert_fails(1, "text 2 is not UTF-8", "classify", "moods", "is", b"caf\xe9")

    def test_a_text_may_start_with_a_dash(self):
        results = json.loads(self.output("classify", "moods", "--json", "--", "-good", "tag"))
        self.assertEqual([result["text"] for result in results], ["-good", "tag"])

    def test_a_file_name_that_is_taken_as_a_text_gets_a_warning(self):
        (self.folder / "notes.txt").write_text("good")
        self.assertIn("is not read", self.wick("classify", "moods", "notes.txt").stderr)


class Spans(TaskTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_tagger(cls.folder / "tagger")
        tiny.write_answerer(cls.folder / "answerer")

    def test_tag_counts_bytes_and_reads_a_long_text_whole(self):
        results = self.parsed("tag", "tagger", "Zoë is Anna Zoë", "good", LONG * 2 + "anna")
        self.assertEqual(
            [[(e["label"], e["start"], e["end"]) for e in entities] for entities in results],
            [[("PER", 0, 4), ("PER", 8, 17)], [], [("PER", 66, 70)]],
        )
        self.assertEqual(list(results[0][0]), ["label", "start", "end", "score"])
        lines = self.output("tag", "tagger", given="is anna \x9b2j\n".encode())
        self.assertEqual(lines, "is anna  2j\n 100.00%  PER  3-12  anna  2j\n")

    def test_answer_finds_a_span_in_any_source(self):
        passage = "zoë " + LONG * 3 + "Anna\r\nis Zoë good"
        words = ("answer", "answerer", "good")
        result = self.parsed(*words, passage)
        self.assertEqual(list(result), ["text", "start", "end", "score"])
        self.assertEqual(list(result.values())[:3], ["Anna\r\nis Zoë", 104, 117])
        self.assertEqual(self.parsed(*words, given=passage.encode()), result)
        (self.folder / "passage").write_bytes(passage.encode("utf-8-sig"))
        from_file = self.parsed(*words, "--passage-file", "passage")
        self.assertEqual(from_file, result | {"start": 107, "end": 120})
        self.assertEqual(self.output(*words, "anna\nzoë"), " 100.00%  0-9  anna zoë\n")
        self.assertEqual(self.parsed(*words, "anna is zoë", "--max-answer-tokens", "2")["end"], 4)

    def test_answer_refuses_bad_passages(self):
        words = ("answer", "answerer", "good")
        (self.folder / "wide").write_text("anna", encoding="utf-16")
        self.assert_fails(1, "wide has zero bytes", *words, "--passage-file", "wide")
        self.assert_fails(2, "excludes", *words, "anna", "--passage-file", "wide")
        self.assert_fails(1, "the passage has no words", *words)
        self.assert_fails(1, "question answering head", "answer", "tagger", "good", "anna")


class Clip(TaskTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_clip(cls.folder / "clip")
        (cls.folder / "a.png").write_bytes(png(3, 3, lambda x, y: (x, y, 0)))

    def words_of(self, *arguments):
        vectors = self.parsed("embed", "clip", *arguments)
        return [tiny.WORDS[vector.index(max(vector))] for vector in vectors]

    def test_embed_takes_texts_unless_told_otherwise(self):
        self.assertEqual(self.words_of("good", "anna"), ["good", "anna"])
        self.assertEqual(self.words_of("good", "anna", "--prompt", "is "), ["is", "anna"])
        self.assertEqual(self.words_of("--pictures", *["a.png"] * 9), ["bad"] * 9)
        self.assertIn("is not read", self.wick("embed", "clip", "a.png").stderr)
        self.assert_fails(1, "query", "embed", "clip", "good", "--prompt-name", "query")
        self.assert_fails(1, "b.png", "embed", "clip", "--pictures", "a.png", "b.png")
        self.assert_fails(2, "--prompt is", "embed", "clip", "--pictures", "a.png", "--prompt", "x")

    def test_classify_takes_labels_of_your_own(self):
        flags = ("--label", "good", "--label", "bad", "--hypothesis-template", "{}")
        (result,) = self.parsed("classify", "clip", "a.png", *flags)
        self.assert_probabilities(result, ["good", "bad"], softmax([-1 / (tiny.N - 1), 1]))
        self.assert_fails(1, "--label", "classify", "clip", "a.png")


class EncoderDecoders(TaskTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tiny.write_bart(cls.folder / "bart")
        tiny.write_whisper(cls.folder / "whisper")
        with wave.open(str(cls.folder / "a.wav"), "wb") as sound:
            sound.setparams((2, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(4 * 4000))

    def test_generate_applies_each_flag_of_the_search(self):
        def generated(*flags):
            return self.output("generate", "bart", "anna", *flags).strip()

        self.assertEqual(generated(), "good")
        self.assertEqual(generated("--num-beams", "2"), "bad is")
        self.assertEqual(generated("--num-beams", "2", "--length-penalty=-9"), "good")
        self.assertEqual(generated("--min-tokens", "3"), "good good good")
        no_repeats = generated("--min-tokens", "3", "--no-repeat-ngram-size", "2")
        self.assertRegex(no_repeats, "^good good (?!good)")

    def test_generate_applies_an_adapter(self):
        down, up = tiny.picks({"[SEP]": 1}, {"bad": 1})
        tiny.write_adapter(self.folder / "lora", "lm_head", down, up)
        printed = self.output("generate", "bart", "anna", "--adapter", "lora")
        self.assertEqual(printed.strip(), "bad is")

    def test_transcribe_gives_timed_segments(self):
        said = "good \x9b2j"
        segments = [{"start": 0, "end": 0.02, "text": said}]
        wanted = {"file": "a.wav", "text": said, "language": "de", "segments": segments}
        words = ("transcribe", "whisper", "a.wav")
        self.assertEqual(self.parsed(*words), [wanted])
        self.assertEqual(self.parsed(*words, "--language", "en"), [wanted | {"language": "en"}])
        self.assertEqual(self.parsed(*words, "--translate")[0]["text"], "")
        self.assertEqual(self.output(*words), "a.wav\n  0:00.00 - 0:00.02  good  2j\n")
        self.assert_fails(1, 'lacks the language "xx"', *words, "--language", "xx", "--json")

    def test_a_bad_sound_file_does_not_cost_the_others(self):
        done = self.wick("transcribe", "whisper", "\x1b[2J.wav", "a.wav", "--json")
        self.assertEqual([result["file"] for result in json.loads(done.stdout)], ["a.wav"])
        self.assertEqual(done.returncode, 1)
        self.assertIn(" [2J.wav", done.stderr)
        self.assertIn("could not read 1 of 2 sound files", done.stderr)

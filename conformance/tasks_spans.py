"""Compares tagged entities and answers with transformers', in bytes of the text."""

from pathlib import Path
from typing import Any

import hub
import torch
import transformers
from families_saving import load_whole
from relative import close, same
from tasks_abi import Model
from tasks_samples import PEOPLE, STORY, in_bytes, manual, small_model

_TOKENIZERS = {"Bert": hub.NER, "Roberta": hub.ROBERTA, "XLMRoberta": hub.XLM}
_QUESTIONS = [
    "Who built the lighthouse?",
    "Where was the granite shaped?",
    "Who made the lens?",
    "How tall is it?",
    "What happened in 1954?",
]


def _span(text: str, start: int, end: int) -> tuple[int, int]:
    """In bytes, and without the leading space that some tokenizers count as part of a word."""
    return in_bytes(text, end - len(text[start:end].lstrip())), in_bytes(text, end)


def _compare_entities(ours: Model, folder: Path, texts: list[str], stride: int | None) -> None:
    options: dict[str, Any] = {"aggregation_strategy": "first", "stride": stride}
    pipeline = transformers.pipeline("token-classification", str(folder), **options)
    found = ours.tag(texts)
    for i, (text, entities) in enumerate(zip(texts, pipeline(texts), strict=True)):
        own = [entity for entity in found if entity[1] == i]
        expected = [(e["entity_group"], i, *_span(text, e["start"], e["end"])) for e in entities]
        what = f"{text!r:.60} by {folder}"
        is_same = same("tagged texts", what, [entity[:4] for entity in own], expected)
        if is_same and own:
            scores = [float(entity["score"]) for entity in entities]
            close("entities' scores", what, [entity[4] for entity in own], scores)


def check_tagging(root: Path, folder: Path) -> None:
    ours = Model("tagger", folder)
    _compare_entities(ours, folder, [*PEOPLE, STORY], None)
    long = [" ".join([STORY, *PEOPLE[:3]] * 6), f"{manual(300)} {STORY} {' '.join(PEOPLE)}"]
    # Wick's windows share a quarter of their tokens.
    _compare_entities(ours, folder, long, 510 // 4)
    _compare_entities(ours, ours.save(root / "saved"), PEOPLE[:2], None)


def check_tagging_small(root: Path) -> None:
    """A random model gives every word a label, so it shows how each tokenizer's words are found."""
    labels = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
    # Without WordPiece's "##", the pipeline guesses at words from the spaces near each token. It
    # joins punctuation to a word, and cuts one whose first character takes several tokens. Wick
    # asks the tokenizer, so these texts have neither.
    plain = ["José Martínez left São Paulo for Zürich and Köln", "unbelievably Skerryvore won"]
    for name, source in _TOKENIZERS.items():
        folder = small_model(f"{name}ForTokenClassification", source, root / name, id2label=labels)
        _compare_entities(
            Model("tagger", folder), folder, PEOPLE if name == "Bert" else plain, None
        )


def _best_answer(
    model: Any, tokenizer: Any, question: str, passage: str, longest: int
) -> tuple[int, int, float]:
    """The question-answering pipeline of transformers 4, which version 5 no longer has."""
    cutting = {"truncation": "only_second", "max_length": 384, "stride": 128}
    rows = tokenizer(question, passage, return_overflowing_tokens=True, **cutting)
    answers = []
    for row in rows.encodings:
        inputs = {"input_ids": row.ids, "token_type_ids": row.type_ids}
        names = inputs.keys() & tokenizer.model_input_names
        output = model(**{name: torch.tensor([inputs[name]]) for name in names})
        allowed = torch.tensor([i == 0 or part == 1 for i, part in enumerate(row.sequence_ids)])
        starts, ends = (
            logits[0].masked_fill(~allowed, -10000).softmax(0)
            for logits in (output.start_logits, output.end_logits)
        )
        starts[0] = ends[0] = 0
        scores = torch.outer(starts, ends).triu().tril(longest - 1)
        first, last = divmod(int(scores.argmax()), len(ends))
        start = row.word_to_chars(row.token_to_word(first), sequence_index=1)[0]
        end = row.word_to_chars(row.token_to_word(last), sequence_index=1)[1]
        answers.append((*_span(passage, start, end), float(scores.max())))
    return max(answers, key=lambda answer: answer[2])


def check_answering(root: Path, folder: Path) -> None:
    ours = Model("question_answerer", folder)
    saved = ours.save(root / "saved")
    load_whole(str(folder), saved)
    long = f"{manual(450)} {STORY} {manual(200)}"
    cases = [(question, passage, 15) for question in _QUESTIONS for passage in (STORY, long)]
    for place, asked in ((folder, cases), (saved, [(_QUESTIONS[-1], STORY, 2)])):
        theirs = transformers.AutoModelForQuestionAnswering.from_pretrained(place)
        tokenizer = transformers.AutoTokenizer.from_pretrained(place)
        for question, passage, longest in asked:
            found = ours.answer(question, passage, max_answer_tokens=longest)
            expected = _best_answer(theirs, tokenizer, question, passage, longest)
            what = f"{question} in {len(passage)} characters, by {place}"
            if same("answers", what, found[:2], expected[:2]):
                close("answers' scores", what, found[2], expected[2])


def check_answering_small(root: Path) -> None:
    """These have the other kinds of tokenizer, and token types."""
    for name, source in _TOKENIZERS.items():
        architecture = f"{name}ForQuestionAnswering"
        folder = small_model(architecture, source, root / name, max_position_embeddings=514)
        check_answering(root / f"{name}-saved", folder)

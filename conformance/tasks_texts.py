"""Compares reranking, classifying, generating and masked-LM logits with transformers'."""

from pathlib import Path
from typing import Any

import hub
import torch
import transformers
from families_batches import Batch
from families_generation import new_ids
from families_saving import LABELS, load_whole
from relative import close, same
from tasks_abi import Model, Transformer
from tasks_samples import STORY, TEXTS, manual
from transformers import AutoTokenizer

_QUERY = "Who met the président of France?"


def check_reranking(root: Path, folder: Path) -> None:
    ours = Model("reranker", folder, long_texts="truncate")
    passages = [*TEXTS, STORY, manual(600)]
    scores = ours.tensor("rerank", _QUERY, passages)
    for place in (folder, ours.save(root / "saved")):
        tokenizer: Any = AutoTokenizer.from_pretrained(place)
        queries = [_QUERY] * len(passages)
        pairs = tokenizer(queries, passages, padding=True, truncation=True, return_tensors="pt")
        theirs = transformers.AutoModelForSequenceClassification.from_pretrained(place)
        close("rerankings", str(place), scores, theirs(**pairs).logits[:, 0])


def compare_predictions(
    what: str, ours: list[tuple[Any, ...]], labels: list[str], theirs: list[tuple[str, float]]
) -> None:
    if same("rankings of labels", what, [labels[i] for i, _ in ours], [name for name, _ in theirs]):
        close("probabilities", what, [p for _, p in ours], [p for _, p in theirs])


def _compare_classes(ours: Model, folder: Path) -> None:
    pipeline = transformers.pipeline("text-classification", str(folder))
    labels = list(pipeline.model.config.id2label.values())
    theirs = [(p["label"], p["score"]) for row in pipeline(TEXTS, top_k=None) for p in row]
    compare_predictions(str(folder), ours.classify(TEXTS, top_k=len(labels)), labels, theirs)


def check_classifying(root: Path, folder: Path) -> None:
    _compare_classes(Model("text_classifier", folder), folder)
    tuned = Model("text_classifier", folder, labels=LABELS)
    load_whole(f"{folder} with new labels", tuned.save(root / "tuned"))
    _compare_classes(tuned, root / "tuned")


def check_zero_shot(root: Path, folder: Path) -> None:
    ours = Model("text_classifier", folder)
    pipeline = transformers.pipeline("zero-shot-classification", str(folder))
    topics = ["politics", "animals", "cinéma"]
    cases: list[tuple[list[str], dict[str, Any]]] = [
        (topics, {}),
        (topics, {"multi_label": True, "hypothesis_template": "It is about {}, mostly."}),
        (topics[:1], {}),
    ]
    texts = TEXTS[::2] + TEXTS[-1:]
    for labels, options in cases:
        found = ours.classify(texts, candidate_labels=labels, **options)
        rows = pipeline(texts, candidate_labels=labels, **options)
        theirs = [pair for row in rows for pair in zip(row["labels"], row["scores"], strict=True)]
        compare_predictions(f"zero-shot {labels} {options}", found, labels, theirs)


def _generations(folder: Path) -> list[tuple[str, dict[str, Any]]]:
    if hub.BART_CNN.replace("/", "--") in str(folder):
        return [(STORY, {}), (manual(200), {"max_tokens": 30, "min_tokens": 5})]
    translation = "translate English to German: The house is wonderful, and Zoë lives there."
    beams = {"num_beams": 4, "no_repeat_ngram_size": 3, "length_penalty": 2.0, "min_tokens": 20}
    return [
        (translation, {"max_tokens": 40}),
        (translation, {"max_tokens": 40, "num_beams": 3}),
        (f"summarize: {STORY}", {"max_tokens": 40, "repetition_penalty": 1.3}),
        (f"summarize: {STORY}", {"max_tokens": 40, **beams}),
    ]


def check_generating(root: Path, folder: Path) -> None:
    ours = Model("text_generator", folder)
    saved = ours.save(root / "saved")
    for place in (folder, saved):
        theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(place)
        tokenizer: Any = AutoTokenizer.from_pretrained(place)
        for prompt, options in _generations(folder)[-1 if place == saved else 0 :]:
            renamed = {key.replace("_tokens", "_new_tokens"): x for key, x in options.items()}
            given = tokenizer(prompt).input_ids
            new = new_ids(theirs, given, **renamed)
            # Wick keeps the spaces that a model writes before punctuation.
            plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
            expected = (given, new, tokenizer.decode(new, **plain))
            same(
                "generated texts", f"{place} {options}", ours.generate(prompt, **options), expected
            )
    load_whole(str(folder), saved)


def check_masked_words(root: Path, folder: Path) -> None:
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    # The last is longer than ModernBERT's window.
    texts = [f"The capital of France is {tokenizer.mask_token}.", TEXTS[1], STORY]
    encoded = tokenizer(texts, padding=True, return_tensors="pt")
    batch = Batch(encoded.input_ids, {"attention_mask": encoded.attention_mask})
    expected = batch.expected(transformers.AutoModelForMaskedLM.from_pretrained(folder))
    found = Transformer(folder, dtype=torch.float32)(batch.given, **batch.inputs)
    batch.compare("masked-LM logits", str(folder), found, expected)

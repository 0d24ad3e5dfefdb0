"""Compares each task with its peer, on published models. --quick takes three small ones.

Any other argument chooses the checks whose function or model has it in its name.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import hub
import relative
import tasks_pictures
import tasks_spans
import tasks_texts
import torch
import transformers
from tasks_speech import check_transcribing

# A check takes an empty folder, and then the folder of its model if it names one.
Checks = list[tuple[Callable[..., None], str]]


def all_checks(quick: bool) -> Checks:
    checks: Checks = [
        (tasks_texts.check_reranking, hub.RERANKER),
        (tasks_texts.check_generating, hub.FLAN),
        (partial(check_transcribing, quick=quick), hub.WHISPER),
        (tasks_pictures.check_clip, ""),
    ]
    if quick:
        return checks
    # Only the full run installs sentence-transformers.
    import tasks_embedding

    masked = (hub.DISTILBERT, hub.ROBERTA, hub.XLM, hub.MODERNBERT)
    return [
        *checks,
        *((tasks_embedding.check_embedding, x) for x in (hub.MPNET, hub.MULTILINGUAL, hub.E5)),
        (tasks_embedding.check_built_embedders, ""),
        (tasks_texts.check_classifying, hub.SENTIMENT),
        (tasks_texts.check_zero_shot, hub.BART_MNLI),
        (tasks_spans.check_tagging, hub.NER),
        (tasks_spans.check_tagging_small, ""),
        (tasks_spans.check_answering, hub.SQUAD),
        (tasks_spans.check_answering_small, ""),
        *((tasks_texts.check_generating, name) for name in (hub.T5, hub.BART_CNN)),
        *((tasks_texts.check_masked_words, name) for name in masked),
        (tasks_pictures.check_picture_embeddings, hub.DINOV2),
    ]


@torch.no_grad()
def main() -> int:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.filterwarnings("ignore", module="transformers")
    chosen = [word for word in sys.argv[1:] if word != "--quick"]
    for check, name in all_checks("--quick" in sys.argv):
        what = f"{getattr(check, 'func', check).__name__} {name}"
        if chosen and not any(word in what for word in chosen):
            continue
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as root, relative.case(what):
            check(Path(root), *([hub.download(name)] if name else []))
    return relative.report("tasks")


if __name__ == "__main__":
    sys.exit(main())

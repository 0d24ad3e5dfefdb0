"""Compares the tasks on ONNX exports of families that Wick lacks with ONNX Runtime's results.

The reference runs each text alone, with AutoTokenizer's ids. --quick takes fewer families.
"""

import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hub
import onnxruntime
import torch
import transformers
from relative import case, close, report, same
from tasks_abi import Model
from torch import Tensor

TEXTS = ["zoe sat", "the lighthouse was built of granite by a mason from skye", "a dog", "no"]
QUERY = "who built it"
LABELS = ["O", "B-PER", "B-LOC"]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "initializer_range": 0.2,
}
# Each family has a published tokenizer, and settings of its own. ConvBERT's convolution reads the
# padding, whatever the mask says.
FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "Electra": (hub.MINILM, {"embedding_size": 16}),
    "DebertaV2": (hub.MINILM, {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}),
    "ConvBert": (hub.MINILM, {"embedding_size": 32}),
    "Albert": (hub.ALBERT, {"embedding_size": 16}),
}
Reference = Callable[..., list[Tensor]]


def tokenizer_of(folder: Path) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder)


def reference(file: Path, tokenizer: Any) -> Reference:
    """Returns a function from a text or a pair to the graph's outputs for that one row."""
    session = onnxruntime.InferenceSession(file)

    def run(*texts: str) -> list[Tensor]:
        encoded = tokenizer(*texts, return_tensors="np", return_token_type_ids=True)
        fed = {x.name: encoded[x.name] for x in session.get_inputs()}
        return [torch.from_numpy(y)[0] for y in session.run(None, fed)]

    return run


def export(root: Path, family: str, head: str, outputs: list[str], **labels: Any) -> Reference:
    """Leaves the weights beside the graph, as a model on the hub has them."""
    source, settings = FAMILIES[family]
    tokenizer = tokenizer_of(hub.download(source, weights=False))
    tokenizer.save_pretrained(root)
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer), pooler_hidden_size=32, **SIZES, **settings, **labels
    )
    torch.manual_seed(0)
    model = getattr(transformers, family + head)(config).eval()
    model.save_pretrained(root)
    given = tokenizer(TEXTS[:2], padding=True, return_tensors="pt", return_token_type_ids=True)
    names = ["input_ids", "attention_mask", "token_type_ids"]

    class Named(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
            results = self.model(**dict(zip(names, inputs, strict=True)))
            return tuple(results[name] for name in outputs)

    (root / "onnx").mkdir(exist_ok=True)
    torch.onnx.export(
        Named().eval(),
        tuple(given[name] for name in names),
        root / "onnx/model.onnx",
        input_names=names,
        output_names=outputs,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
        dynamo=False,
    )
    return reference(root / "onnx/model.onnx", tokenizer)


def check_texts(root: Path, family: str) -> None:
    run = export(root, family, "Model", ["last_hidden_state"])
    vectors = Model("embedder", root, pooling="mean").tensor("embed", TEXTS)
    close("embeddings", family, vectors, torch.stack([run(text)[0].mean(0) for text in TEXTS]))

    run = export(root, family, "ForSequenceClassification", ["logits"], num_labels=1)
    scores = Model("reranker", root).tensor("rerank", QUERY, TEXTS)
    close("rerankings", family, scores, torch.cat([run(QUERY, text)[0] for text in TEXTS]))

    run = export(root, family, "ForSequenceClassification", ["logits"], num_labels=3)
    found = [p for _, p in Model("text_classifier", root).classify(TEXTS)]
    expected = [run(text)[0].softmax(0).sort(descending=True).values for text in TEXTS]
    close("probabilities", family, found, torch.cat(expected))


def check_spans(root: Path, family: str) -> None:
    run = export(
        root, family, "ForTokenClassification", ["logits"], id2label=dict(enumerate(LABELS))
    )
    tokenizer = tokenizer_of(root)
    expected = []
    for i, text in enumerate(TEXTS):
        encoded, shares = tokenizer(text), run(text)[0].softmax(1)
        for word in range(len(text.split())):
            score, label = shares[encoded.word_to_tokens(word).start].max(0)
            if label > 0:
                expected.append((LABELS[label][2:], i, *encoded.word_to_chars(word), float(score)))
    found = Model("tagger", root).tag(TEXTS)
    if same("entities", family, [e[:4] for e in found], [e[:4] for e in expected]):
        close("entities' scores", family, [e[4] for e in found], [e[4] for e in expected])

    run = export(root, family, "ForQuestionAnswering", ["start_logits", "end_logits"])
    parts = tokenizer(QUERY, TEXTS[1]).sequence_ids()
    passage = [i for i, part in enumerate(parts) if part == 1]
    starts, ends = (x[[*passage, 0]].softmax(0)[:-1] for x in run(QUERY, TEXTS[1]))
    best = Model("question_answerer", root).answer(QUERY, TEXTS[1])[2]
    close("answers' scores", family, best, starts.outer(ends).triu().tril(14).max())


def embed_minilm(name: Path, file: Path, tokenizer: Any) -> tuple[Tensor, Tensor]:
    """Returns Wick's vectors and ONNX Runtime's."""
    embedder, run = Model("embedder", name, pooling="mean"), reference(file, tokenizer)
    ours = embedder.tensor("embed", TEXTS)
    close("batches", str(name), ours, torch.cat([embedder.tensor("embed", [t]) for t in TEXTS]))
    return ours, torch.stack([run(text)[0].mean(0) for text in TEXTS])


def check_minilm() -> None:
    folder = hub.download_onnx_folder(hub.MINILM_ONNX)
    tokenizer = tokenizer_of(folder)
    ours, floats = embed_minilm(folder, folder / "onnx/model.onnx", tokenizer)
    close("embeddings", hub.MINILM_ONNX, ours, floats)
    # One int8 rounding that falls the other way changes all the later ones, as it does between ONNX
    # Runtime's own levels of optimization. So the measure is the error of quantizing itself.
    file = folder / "onnx/model_quantized.onnx"
    ours, theirs = embed_minilm(file, file, tokenizer)
    share = float((ours - theirs).norm() / (theirs - floats).norm())
    same("quantized embeddings", f"off by {share:.2f} of int8's own error", share < 0.5, True)


def main() -> int:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "model")
        for family in list(FAMILIES)[: 1 if "--quick" in sys.argv else None]:
            with case(family):
                check_texts(root, family)
                check_spans(root, family)
            shutil.rmtree(root)
    with case("MiniLM"):
        check_minilm()
    return report("Tasks on ONNX")


if __name__ == "__main__":
    sys.exit(main())

"""The peers' side of the rows that time a whole task. It speaks as onnx_peer.py does.

A variant is an engine and its setting, such as "ONNX-Runtime/fused,4". Texts are uint8 tensors.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ctranslate2
import onnxruntime
import openvino
import pretrained
import torch
import transformers
from harness import peak_memory, timer_of
from onnxruntime.transformers import optimizer
from tensor_files import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

# The benchmark sets this through OMP_NUM_THREADS.
THREADS = torch.get_num_threads()
INPUT_NAMES = ["input_ids", "attention_mask", "token_type_ids"]
# Passages are sorted by length, and small batches of them need little padding.
BATCH_SIZES = (1, 4, 16)

Feed = dict[str, Any]


def cross_encoder() -> Any:
    folder = pretrained.weights_file(pretrained.CROSS_ENCODER).parent
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()


def write_rerankers(folder: Path) -> Iterator[str]:
    model = cross_encoder()
    model.set_attn_implementation("eager")
    ids = torch.ones(2, 8, dtype=torch.int64)
    torch.onnx.export(
        model,
        (ids, torch.tril(ids, 5), ids * 0),
        folder / "exported",
        input_names=INPUT_NAMES,
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUT_NAMES},
        dynamo=False,
    )
    fused = optimizer.optimize_model(
        str(folder / "exported"), "bert", num_heads=12, hidden_size=384
    )
    fused.save_model_to_file(str(folder / "fused"))
    for engine in (
        "ONNX-Runtime/exported",
        "ONNX-Runtime/fused",
        "OpenVINO/dynamic",
        "PyTorch/eager",
    ):
        yield from (f"{engine},{size}" for size in BATCH_SIZES)


def scorer(folder: Path, engine: str, setting: str) -> Callable[[Feed], Any]:
    if engine == "PyTorch":
        model = cross_encoder()
        return lambda feed: model(**{name: torch.from_numpy(x) for name, x in feed.items()}).logits
    if engine == "OpenVINO":
        core = openvino.Core()
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": str(THREADS)}
        network = core.read_model(model=(folder / "exported").read_bytes())
        request = core.compile_model(network, "CPU", settings).create_infer_request()
        return lambda feed: request.infer(feed)[0]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(folder / setting, options)
    return lambda feed: session.run(None, feed)[0]


def reranking(folder: Path, engine: str, settings: str, x: Tensor) -> Callable[[], Tensor]:
    setting, size = settings.split(",")
    score = scorer(folder, engine, setting)
    files = pretrained.weights_file(pretrained.CROSS_ENCODER).parent
    tokenizer = Tokenizer.from_file(str(files / "tokenizer.json"))
    tokenizer.no_padding()
    query, *passages = bytes(x.tolist()).decode().split("\n")

    def call() -> Tensor:
        pairs = [tokenizer.encode(query, passage) for passage in passages]
        order = sorted(range(len(pairs)), key=lambda i: -len(pairs[i]))
        scores = torch.empty(len(pairs))
        for first in range(0, len(order), int(size)):
            batch = order[first : first + int(size)]
            for i in batch:
                pairs[i].pad(len(pairs[batch[0]]))
            rows = torch.tensor(
                [(p.ids, p.attention_mask, p.type_ids) for p in (pairs[i] for i in batch)]
            )
            feed = {name: rows[:, i].contiguous().numpy() for i, name in enumerate(INPUT_NAMES)}
            scores[batch] = torch.as_tensor(score(feed))[:, 0]
        return scores

    return call


def write_whispers(folder: Path) -> Iterator[str]:
    files = pretrained.weights_file(pretrained.WHISPER).parent
    converter = ctranslate2.converters.TransformersConverter(str(files))
    converter.convert(str(folder / "converted"), force=True)
    yield from ("CTranslate2/float32", "PyTorch/transformers")


def transcribing(folder: Path, engine: str, x: Tensor) -> Callable[[], Tensor]:
    files = pretrained.weights_file(pretrained.WHISPER).parent
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(files)
    tokenizer = Tokenizer.from_file(str(files / "tokenizer.json"))
    config = transformers.GenerationConfig.from_pretrained(files).to_dict()
    model: Any
    if engine == "PyTorch":
        model = transformers.WhisperForConditionalGeneration.from_pretrained(files)
    else:
        model = ctranslate2.models.Whisper(
            str(folder / "converted"), compute_type="float32", intra_threads=THREADS
        )

    def tokens(features: Any) -> list[int]:
        if engine == "PyTorch":
            return list(
                model.generate(torch.from_numpy(features), language="en", return_timestamps=True)[
                    0
                ].tolist()
            )
        prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>"]
        found = model.generate(ctranslate2.StorageView.from_array(features), [prompt], beam_size=1)
        return list(found[0].sequences_ids[0])

    def call() -> Tensor:
        features = extractor(x.numpy(), sampling_rate=16000).input_features
        text = tokenizer.decode(
            [token for token in tokens(features) if token < config["eos_token_id"]]
        )
        return torch.tensor(list(text.encode()), dtype=torch.uint8)

    return call


def serve(name: str, folder: Path, variant: str) -> None:
    idle = peak_memory()
    engine, settings = variant.split("/")
    x = load_file(folder / "inputs")["x"]
    call = (
        reranking(folder, engine, settings, x)
        if name == "infer-rerank"
        else transcribing(folder, engine, x)
    )
    with torch.inference_mode():
        save_file({"y": call()}, folder / "theirs")
        print(peak_memory() - idle, flush=True)
        for count in map(int, sys.stdin):
            print(timer_of(call)(count), flush=True)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if len(sys.argv) > 3:
        serve(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
    else:
        write = write_rerankers if sys.argv[1] == "infer-rerank" else write_whispers
        print(*write(Path(sys.argv[2])))

"""Compares LoRA with PEFT, on small random networks: each loads the other's adapters."""

import ctypes
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import abi
import peft
import torch
import transformers
from abi_models import Named, invoke
from text import Tally, outputs_of
from text_abi import Network

VOCABULARY = 61
SIZES: dict[str, Any] = {
    "vocab_size": VOCABULARY,
    "hidden_size": 24,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "initializer_range": 0.2,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
NETWORKS = {
    "gpt2": lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config(**SIZES)),
    "llama": lambda: transformers.LlamaForCausalLM(
        transformers.LlamaConfig(**SIZES, intermediate_size=40, tie_word_embeddings=True)
    ),
    "bert": lambda: transformers.BertModel(transformers.BertConfig(**SIZES, intermediate_size=40)),
}
# Settings that `add_lora` has too.
SHARED: list[tuple[str, dict[str, Any]]] = [
    ("gpt2", {"target_modules": ["c_attn", "mlp.c_proj"], "r": 3, "lora_alpha": 5}),
    ("gpt2", {"modules_to_save": ["lm_head", "ln_f"], "use_rslora": True}),
    ("llama", {"lora_alpha": 2.5, "lora_dropout": 0.1}),
    ("llama", {"target_modules": ["q_proj", "lm_head"], "r": 2}),
    ("bert", {"target_modules": ["query", "dense"], "modules_to_save": ["pooler", "LayerNorm"]}),
]
ONLY_IN_FILES: list[tuple[str, dict[str, Any]]] = [
    ("gpt2", {"target_modules": r".*\.[02]\.mlp\.c_.*", "exclude_modules": ["2.mlp.c_fc"]}),
    ("llama", {"rank_pattern": {"v_proj": 2, r"^model\.layers\.0\..*": 5}}),
    ("llama", {"alpha_pattern": {"layers.1.mlp.up_proj": 3}, "use_rslora": True}),
    ("llama", {"target_modules": ["o_proj"], "layers_to_transform": [0, 2]}),
    ("bert", {"target_modules": ["key"], "layers_to_transform": 1, "layers_pattern": "layer"}),
]
REFUSED: list[dict[str, Any]] = [
    {"use_dora": True},
    {"bias": "all"},
    {"lora_bias": True},
    {"init_lora_weights": "pissa"},
    {"target_modules": ["wte"]},
    {"trainable_token_indices": [1]},
]


class Base:
    """One network's folder, and a batch for it."""

    def __init__(self, kind: str, folder: Path) -> None:
        made: Any = NETWORKS[kind]()
        made.save_pretrained(folder)
        self.kind, self.folder, self.loader = kind, folder, type(made)
        self.ids = torch.randint(VOCABULARY, (2, 9))

    def ours(self) -> Network:
        return Network("bert" if self.kind == "bert" else "causal_lm", self.folder)

    def theirs(self) -> Any:
        return self.loader.from_pretrained(self.folder)

    def adapted(self, settings: dict[str, Any]) -> Any:
        config = peft.LoraConfig(**{"target_modules": "all-linear", **settings})
        return peft.get_peft_model(self.theirs(), config).eval()

    def output(self, network: Network) -> torch.Tensor:
        return outputs_of(network, input_ids=self.ids)[0]


def trainable_of_peft(model: Any) -> dict[str, torch.Tensor]:
    """Under Wick's names."""
    return {
        name.removeprefix("base_model.model.")
        .replace(".modules_to_save", "")
        .replace(".default", ""): parameter
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }


def trainable_of_wick(network: Network) -> dict[str, abi.Handle]:
    return {name: x for name, x in network.parameters().items() if abi.requires_grad(x)}


def check_gradients(tally: Tally, base: Base, ours: Network, theirs: Any, what: str) -> None:
    expected = theirs(base.ids)[0]
    upstream = torch.randn_like(expected) / 100
    expected.backward(upstream)
    wanted = trainable_of_peft(theirs)
    with abi.scope():
        output, own = ours.forward(base.ids)[0], trainable_of_wick(ours)
        tally.compare(abi.to_torch(output), expected, what)
        tally.expect(own.keys() == wanted.keys(), f"{what} trains {own.keys() ^ wanted.keys()}")
        grads = abi.grad([output], list(own.values()), [abi.from_torch(upstream)], False)
        for name, grad in zip(own, grads, strict=True):
            if (reference := wanted[name].grad) is not None:
                assert grad is not None, name
                tally.compare(abi.to_torch(grad), reference, f"{what}: the gradient of {name}")


def check_saved_by_wick(tally: Tally, base: Base, ours: Network, folder: Path, what: str) -> None:
    task = "FEATURE_EXTRACTION" if base.kind == "bert" else "CAUSAL_LM"
    options = Named(base_model_name_or_path=str(base.folder), task_type=task)
    invoke("save_adapter", ours.handle, bytes(folder), options)
    auto: Any = (
        peft.AutoPeftModelForFeatureExtraction
        if base.kind == "bert"
        else peft.AutoPeftModelForCausalLM
    )
    loaded = auto.from_pretrained(folder)
    tally.compare(base.output(ours), loaded(base.ids)[0], f"{what}, saved by Wick")


def check_from_peft(tally: Tally, base: Base, settings: dict[str, Any], folder: Path) -> None:
    what = f"{base.kind} {settings} from PEFT"
    theirs = base.adapted(settings)
    for parameter in trainable_of_peft(theirs).values():
        parameter.data += torch.randn_like(parameter) / 10
    theirs.save_pretrained(folder, safe_serialization=base.kind != "bert")
    ours = base.ours()
    invoke("load_adapter", ours.handle, bytes(folder), Named())
    check_gradients(tally, base, ours, theirs, what)
    check_saved_by_wick(tally, base, ours, folder, what)
    invoke("module_merge_lora", ours.handle)
    tally.compare(base.output(ours), theirs(base.ids)[0], f"{what}, merged")


def check_from_wick(tally: Tally, base: Base, settings: dict[str, Any], folder: Path) -> None:
    what = f"{base.kind} {settings} from Wick"
    ours = base.ours()
    invoke("module_add_lora", ours.handle, Named(**settings))
    invoke("module_train", ours.handle, ctypes.c_int64(0))
    tally.compare(base.output(ours), base.theirs()(base.ids)[0], f"{what}, at first")
    wanted = {name: x.shape for name, x in trainable_of_peft(base.adapted(settings)).items()}
    with abi.scope(no_grad=True):
        own = trainable_of_wick(ours)
        shapes = {name: abi.to_torch(x).shape for name, x in own.items()}
        tally.expect(shapes == wanted, f"{what} trains {shapes.items() ^ wanted.items()}")
        for name, x in own.items():
            abi.call("add_", {"x": x, "other": abi.from_torch(torch.randn(shapes[name]) / 10)})
    check_saved_by_wick(tally, base, ours, folder, what)


def check_refusal(tally: Tally, base: Base, settings: dict[str, Any], folder: Path) -> None:
    base.adapted(settings).save_pretrained(folder)
    ours, message = base.ours(), "no error"
    try:
        invoke("load_adapter", ours.handle, bytes(folder), Named())
    except abi.WickError as error:
        message = str(error)
    tally.expect(f"{next(iter(settings))} is " in message, f"{settings} gives {message}")


def main() -> int:
    torch.manual_seed(0)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.filterwarnings("ignore", module="peft")
    tally = Tally()
    with tempfile.TemporaryDirectory() as scratch:
        bases = {kind: Base(kind, Path(scratch, kind)) for kind in NETWORKS}
        cases = [(check_from_peft, *case) for case in SHARED + ONLY_IN_FILES]
        cases += [(check_from_wick, *case) for case in SHARED]
        cases += [(check_refusal, "gpt2", settings) for settings in REFUSED]
        for number, (check, kind, settings) in enumerate(cases):
            check(tally, bases[kind], settings, Path(scratch, str(number)))
    print(
        f"adapters: {tally.checks} checks against PEFT {peft.__version__}, {tally.failures} failed."
        f" The largest difference is {tally.largest:.1e}"
    )
    return int(tally.failures > 0)


if __name__ == "__main__":
    sys.exit(main())

"""The pretrained models that the tables use, as the standard client puts them in its cache."""

from pathlib import Path

from huggingface_hub import snapshot_download

RESNET = "timm/resnet18.a1_in1k"
VIT = "google/vit-base-patch16-224"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
GPT2 = "openai-community/gpt2"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name: str, weights: bool = True) -> Path:
    """Leaves out the copies of the weights in other formats."""
    wanted = ["*.json", "model.safetensors"] if weights else ["*.json"]
    return Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*onnx*"))


def download_onnx(name: str) -> Path:
    return Path(snapshot_download(name, allow_patterns="onnx/model.onnx")) / "onnx/model.onnx"

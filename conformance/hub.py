"""The pretrained models that the tables use, as the standard client puts them in its cache."""

from pathlib import Path

from huggingface_hub import snapshot_download

RESNET = "timm/resnet18.a1_in1k"
VIT = "google/vit-base-patch16-224"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
GPT2 = "openai-community/gpt2"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SQUAD = "distilbert/distilbert-base-cased-distilled-squad"
NER = "dslim/bert-base-NER"
DISTILBERT = "distilbert/distilbert-base-uncased"
ALBERT = "albert/albert-base-v2"
ROBERTA = "FacebookAI/roberta-base"
XLM = "FacebookAI/xlm-roberta-base"
MODERNBERT = "answerdotai/ModernBERT-base"
T5 = "google-t5/t5-small"
FLAN = "google/flan-t5-small"
BART_MNLI = "facebook/bart-large-mnli"
BART_CNN = "facebook/bart-large-cnn"
DINOV2 = "facebook/dinov2-small"
WHISPER = "openai/whisper-tiny"


def download(name: str, weights: bool = True) -> Path:
    """Leaves out the copies of the weights in other formats."""
    wanted = ["*.json", "vocab.txt", "merges.txt", *(["model.safetensors"] if weights else [])]
    return Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*onnx*"))


def download_onnx(name: str, variant: str = "model") -> Path:
    file = f"onnx/{variant}.onnx"
    return Path(snapshot_download(name, allow_patterns=file)) / file


def download_onnx_folder(name: str) -> Path:
    """Fetches the float and the quantized graph, with their tokenizer."""
    wanted = ["*.json", "onnx/model.onnx", "onnx/model_quantized.onnx"]
    return Path(snapshot_download(name, allow_patterns=wanted))

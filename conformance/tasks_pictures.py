"""Compares the embeddings of picture files, and CLIP's labels, with transformers'."""

import io
from pathlib import Path

import pictures_abi
import tokenizers
import transformers
from families_saving import load_whole
from families_variants import SIZES, Variant
from pictures_files import saved, scene
from PIL import Image
from relative import close
from tasks_abi import Model
from tasks_samples import TEXTS
from tasks_texts import compare_predictions

_FILES = [
    saved(scene(640, 427, 1), "JPEG"),
    saved(scene(90, 131, 3).quantize(), "PNG"),
    saved(scene(301, 333, 4), "WEBP"),
]


def _opened(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def check_picture_embeddings(root: Path, folder: Path) -> None:
    ours = Model("image_embedder", folder)
    vectors = ours.tensor("embed", [pictures_abi.decode(file) for file in _FILES])
    for place in (folder, ours.save(root / "saved")):
        processor = transformers.AutoImageProcessor.from_pretrained(place, backend="pil")
        pixels = processor([_opened(file) for file in _FILES], return_tensors="pt").pixel_values
        theirs = load_whole(str(place), place)
        output = getattr(theirs, "get_image_features", theirs)(pixels)
        close("pictures' embeddings", str(place), vectors, output.pooler_output)


def _write_clip(folder: Path) -> None:
    """Its tokenizer has CLIP's pipeline, with each byte as a token and a few merges."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("t", "h"), ("th", "e</w>"), ("o", "f</w>"), ("i", "s</w>")]
    words = [*letters, *(f"{letter}</w>" for letter in letters), *map("".join, merges)]
    ids = {word: i for i, word in enumerate([*words, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer = transformers.CLIPTokenizer(vocab=ids, merges=merges, model_max_length=200)
    text = {"vocab_size": len(ids), "bos_token_id": len(words), "eos_token_id": len(words) + 1}
    Variant("CLIPModel", {"text_config": SIZES["clip"]["text_config"] | text}).write(folder)
    sizes = {"size": {"shortest_edge": 24}, "crop_size": {"height": 24, "width": 24}}
    pictures = transformers.CLIPImageProcessorPil(**sizes)
    transformers.CLIPProcessor(pictures, tokenizer).save_pretrained(folder)


def check_clip(root: Path) -> None:
    _write_clip(folder := root / "clip")
    check_picture_embeddings(root, folder)
    embedder, classifier = Model("embedder", folder), Model("image_classifier", folder)
    labels = ["a cat", "the Sea", "crème brûlée"]
    sentences = [f"This is a photo of {label}." for label in labels]
    for place in (folder, embedder.save(root / "embedder")):
        theirs = load_whole(str(place), place)
        processor = transformers.AutoProcessor.from_pretrained(place, backend="pil")
        texts = processor(text=TEXTS, padding=True, return_tensors="pt")
        expected = theirs.get_text_features(**texts).pooler_output
        close("embeddings", f"texts by {place}", embedder.tensor("embed", TEXTS), expected)
        for file in _FILES:
            both = processor(_opened(file), sentences, padding=True, return_tensors="pt")
            shares = theirs(**both).logits_per_image[0].softmax(0).tolist()
            ranked = sorted(zip(labels, shares, strict=True), key=lambda pair: -pair[1])
            found = classifier.classify(pictures_abi.decode(file), candidate_labels=labels)
            compare_predictions(f"CLIP's labels by {place}", found, labels, ranked)

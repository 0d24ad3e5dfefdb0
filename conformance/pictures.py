"""Compares pictures with Pillow and torchvision, and their networks with timm and transformers."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path

import hub
import numpy as np
import pictures_abi as wick
import timm
import torch
import torchvision.transforms.functional as tv
import transformers
from abi import WickError
from pictures_files import as_tensor, cut_files, files, saved, scene, turned
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file

PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick")
MODES = {"gray": "L", "gray_alpha": "LA", "rgb": "RGB", "rgb_alpha": "RGBA"}

counts: Counter[str] = Counter()
largest: defaultdict[str, float] = defaultdict(float)
failures: list[str] = []


def compare(group: str, what: str, ours: torch.Tensor, theirs: torch.Tensor, most: float) -> None:
    counts[group] += 1
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        failures.append(f"{what}: {ours.shape} {ours.dtype}, not {theirs.shape} {theirs.dtype}")
        return
    error = (ours.double() - theirs.double()).abs().max().item()
    largest[group] = max(largest[group], error)
    if not error <= most:
        failures.append(f"{what}: off by {error:.3g}")


def opened(file: bytes) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file)))


def check_files() -> None:
    for name, file in files():
        # Through RGBA, which is how Pillow applies a clear colour.
        theirs = opened(file).convert("RGBA")
        for mode, code in MODES.items():
            expected = as_tensor(theirs.convert(code))
            compare("files", f"{name} as {mode}", wick.decode(file, mode=mode), expected, 0)
    deep = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    ours = wick.decode(saved(Image.fromarray(deep), "PNG"), mode="unchanged")
    compare("files", "16 bits", ours[0], torch.from_numpy(deep / 257).round().byte(), 0)
    for code in MODES.values():
        image = as_tensor(scene(33, 20).convert(code))
        compare("files", f"encoded {code}", as_tensor(opened(wick.encode_png(image))), image, 0)


def check_cut_files() -> None:
    """Wick decodes a truncated file only if Pillow does."""
    for name, file in cut_files():
        try:
            ours = wick.decode(file, mode="rgb")
        except WickError:
            continue
        try:
            compare("files", name, ours, as_tensor(opened(file).convert("RGB")), 0)
        except OSError as error:
            failures.append(f"{name}: Pillow refuses it: {error}")


def check_resizing() -> None:
    sources = [scene(w, h) for w, h in ((1, 1), (5, 700), (64, 48), (333, 500), (2000, 9))]
    sizes = [[1, 1], [17, 31], [48, 100], [224, 224], [500, 64], 8, 37]
    for source, size, name in product(
        sources, sizes, ("nearest", "bilinear", "bicubic", "lanczos")
    ):
        theirs = as_tensor(tv.resize(source, size, tv.InterpolationMode(name)))
        ours = wick.transform("resize", as_tensor(source), size=size, interpolation=name)
        compare("resizes", f"{name} resize of {source.size} to {size}", ours, theirs, 0)


def check_transforms() -> None:
    bilinear = tv.InterpolationMode.BILINEAR
    image = torch.stack([as_tensor(scene(45, 38, seed)) for seed in range(2)])
    # A case has the most by which bytes may differ: 1 where a float is cut down to a whole number.
    cases: list[tuple[str, Mapping[str, object], int]] = [
        ("hflip", {}, 0),
        ("vflip", {}, 0),
        ("crop", {"top": 3, "left": -4, "height": 50, "width": 9}, 0),
        *(("center_crop", {"size": n}, 0) for n in (10, 11, 12, 13, [41, 20], [50, 52])),
        *(("convert_image_dtype", {"dtype": d}, 0) for d in (torch.uint8, torch.float32)),
        *(("rgb_to_grayscale", {"num_output_channels": n}, 0) for n in (1, 3)),
        *(("adjust_brightness", {"factor": f}, 0) for f in (0.0, 0.6, 1.7)),
        *(("adjust_saturation", {"factor": f}, 0) for f in (0.0, 0.6, 1.7)),
        *(("adjust_contrast", {"factor": f}, 1) for f in (0.0, 0.6, 1.7)),
        *(("adjust_hue", {"factor": f}, 1) for f in (-0.5, -0.13, 0.0, 0.31)),
        *(("rotate", {"angle": angle}, 0) for angle in (17.0, -100.0, 180.0)),
    ]
    for x in (image, image / 255):
        for name, arguments, most in cases:
            ours, theirs = (
                wick.transform(name, x, **arguments),
                getattr(tv, name)(x, *arguments.values()),
            )
            is_bytes = theirs.dtype == torch.uint8
            group = "byte transforms" if is_bytes else "float transforms"
            compare(
                group, f"{name} {arguments} of {x.dtype}", ours, theirs, most if is_bytes else 1e-5
            )

    x = image / 255
    mean, std = [0.4, 0.5, 0.6], [0.2, 0.3, 0.4]
    ours = wick.transform("normalize", x, mean=mean, std=std)
    compare("float transforms", "normalize", ours, tv.normalize(x, mean, std), 1e-5)
    for name, size in product(("bilinear", "bicubic"), (16, [70, 21])):
        ours = wick.transform("resize", x, size=size, interpolation=name)
        theirs = tv.resize(x, size, tv.InterpolationMode(name))
        compare("float transforms", f"{name} resize to {size}", ours, theirs, 1e-5)
    warp = {"angle": 25.0, "translate": [3.0, -5.0], "scale": 1.3, "shear": [10.0, -7.0]}
    ours = wick.transform("affine", x, interpolation="bilinear", **warp)
    compare("float transforms", "affine", ours, tv.affine(x, **warp, interpolation=bilinear), 1e-5)
    ours = wick.transform("affine", x, fill=mean, **warp)
    compare("float transforms", "filled affine", ours, tv.affine(x, **warp, fill=mean), 1e-5)


Forward = Callable[[torch.Tensor], torch.Tensor]
Preprocess = Callable[[Image.Image], torch.Tensor]


def from_timm(folder: Path) -> tuple[Forward, Preprocess]:
    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def from_transformers(folder: Path) -> tuple[Forward, Preprocess]:
    model = transformers.AutoModelForImageClassification.from_pretrained(folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    return (
        lambda x: model(x).logits,
        lambda picture: processor(picture, return_tensors="pt").pixel_values[0],
    )


@torch.no_grad()
def check_model(
    family: str, folder: Path, peer: tuple[Forward, Preprocess], photos: list[Path]
) -> None:
    forward, preprocess = peer
    inputs = torch.stack([preprocess(opened(p.read_bytes()).convert("RGB")) for p in photos])
    for photo, theirs in zip(photos, inputs, strict=True):
        ours = wick.preprocess(folder, wick.decode(photo.read_bytes()))
        compare("inputs", f"{photo.name} for {folder}", ours, theirs, 1e-6)
    logits = forward(inputs)
    compare("logits", f"the logits of {folder}", wick.Network(family, folder)(inputs), logits, 1e-4)

    printed = subprocess.check_output([PROGRAM, "classify", folder, *photos, "--json"])
    for result, row in zip(json.loads(printed), logits, strict=True):
        best = row.softmax(0).topk(5)
        for key, theirs in (("index", best.indices), ("probability", best.values)):
            ours = torch.tensor([prediction[key] for prediction in result["predictions"]])
            compare("top 5s", f"each {key} for {result['file']} by {folder}", ours, theirs, 1e-4)


def check_gradients(family: str, folder: Path, model: torch.nn.Module, x: torch.Tensor) -> None:
    """In float64, so that no ReLU flips. `model` has the folder's weights, perhaps renamed."""
    weights = load_file(folder / "model.safetensors")
    parameters = list(model.parameters())
    pairs = [
        (name, parameter)
        for parameter in parameters
        for name, weight in weights.items()
        if weight.shape == parameter.shape and torch.equal(weight, parameter)
    ]
    assert len(pairs) == len(parameters)
    output = model.train().double()(x)
    y = getattr(output, "logits", output)
    upstream = torch.randn_like(y)
    y.backward(upstream)
    network = wick.Network(family, folder, dtype=torch.float64)
    found = network.gradients(x, upstream, [name for name, _ in pairs])
    for (name, parameter), ours in zip(pairs, found, strict=True):
        assert parameter.grad is not None
        compare("gradients", f"the gradient of {name}", ours, parameter.grad, 1e-8)


@torch.no_grad()
def save_scrambled(model: transformers.PreTrainedModel, folder: Path) -> None:
    """Fresh norms and biases are all alike, which would hide a mix-up."""
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor += torch.rand_like(tensor) * (0.2 if tensor.dim() == 1 else 0.002)
    model.save_pretrained(folder)


def small_models(root: Path) -> dict[str, Path]:
    """The kinds that the pretrained two are not, with random weights."""
    folders = {name: root / name for name in ("basic", "bottleneck", "vit", "resnext")}
    for kind, factor in (("basic", 1), ("bottleneck", 4)):
        config = transformers.ResNetConfig(
            embedding_size=8,
            hidden_sizes=[factor * 8 << stage for stage in range(4)],
            depths=[2, 1, 2, 1],
            layer_type=kind,
            num_labels=7,
        )
        save_scrambled(transformers.ResNetForImageClassification(config), folders[kind])
    for kind, edge in (("basic", 384), ("bottleneck", 64)):
        processor = transformers.ConvNextImageProcessorPil(size={"shortest_edge": edge})
        processor.save_pretrained(folders[kind])

    sizes = {"hidden_size": 48, "intermediate_size": 80, "image_size": 40, "patch_size": 8}
    config = transformers.ViTConfig(
        **sizes, num_hidden_layers=2, qkv_bias=False, hidden_act="gelu_new", num_labels=9
    )
    save_scrambled(transformers.ViTForImageClassification(config), folders["vit"])
    transformers.ViTImageProcessorPil(
        size={"shortest_edge": 47},
        do_center_crop=True,
        crop_size={"height": 40, "width": 40},
        rescale_factor=1 / 200,
        resample=1,
    ).save_pretrained(folders["vit"])

    folders["resnext"].mkdir()
    resnext = timm.create_model("resnext50_32x4d", num_classes=6, zero_init_last=False)
    # A new one's running statistics would let its activations grow to thousands.
    for _ in range(25):
        resnext(torch.randn(4, 3, 64, 32))
    save_file(resnext.state_dict(), folders["resnext"] / "model.safetensors")
    settings = {"input_size": [3, 64, 48], "crop_mode": "squash", "crop_pct": 0.9}
    text = {"architecture": "resnext50_32x4d", "num_classes": 6, "pretrained_cfg": settings}
    (folders["resnext"] / "config.json").write_text(json.dumps(text))
    return folders


def check_networks(root: Path) -> None:
    contents = {
        "wide.jpg": saved(scene(640, 427, 1), "JPEG"),
        "turned.jpg": saved(scene(403, 302, 2), "JPEG", progressive=True, exif=turned(6)),
        "small.png": saved(scene(90, 131, 3).quantize(), "PNG"),
        "grey.png": saved(scene(500, 333, 4).convert("LA"), "PNG"),
    }
    photos = [root / name for name in contents]
    for photo in photos:
        photo.write_bytes(contents[photo.name])
    resnet, vit, small = hub.download(hub.RESNET), hub.download(hub.VIT), small_models(root)
    for folder in (resnet, small["resnext"]):
        check_model("resnet", folder, from_timm(folder), photos)
    for folder in (small["basic"], small["bottleneck"]):
        check_model("resnet", folder, from_transformers(folder), photos)
    for folder in (vit, small["vit"]):
        check_model("vit", folder, from_transformers(folder), photos)

    x = torch.randn(3, 3, 40, 40, dtype=torch.float64)
    check_gradients("resnet", resnet, timm.create_model(f"local-dir:{resnet}", pretrained=True), x)
    peer = transformers.ViTForImageClassification.from_pretrained(small["vit"])
    check_gradients("vit", small["vit"], peer, x)


def main() -> None:
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    check_files()
    check_cut_files()
    check_resizing()
    check_transforms()
    with tempfile.TemporaryDirectory() as root:
        check_networks(Path(root))
    print(*failures, sep="\n", end="\n" if failures else "")
    groups = ", ".join(f"{n} {group} (within {largest[group]:.2g})" for group, n in counts.items())
    print(f"pictures: {groups}; {len(failures)} differ")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()

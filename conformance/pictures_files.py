"""Pictures made in code, and the files that Pillow writes of them."""

import io
from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps

ORIENTATION = 0x112


def scene(width: int, height: int, seed: int = 0) -> Image.Image:
    """Smooth colour, hard edges and some noise."""
    random = np.random.default_rng(seed)
    blots = Image.fromarray(random.integers(0, 256, (4, 5, 3), dtype=np.uint8))
    picture = blots.resize((width, height), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for shape in (pen.ellipse, pen.rectangle) * 4:
        (left, right), (top, bottom) = (sorted(random.uniform(0, n, 2)) for n in (width, height))
        shape((left, top, right, bottom), fill=tuple(random.integers(0, 256, 3).tolist()))
    noisy = np.asarray(picture) + random.normal(0, 6, (height, width, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def as_tensor(picture: Image.Image) -> torch.Tensor:
    return torch.from_numpy(np.atleast_3d(np.array(picture))).permute(2, 0, 1)


def saved(picture: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def turned(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def webp_files(rgba: Image.Image) -> Iterator[tuple[str, bytes]]:
    # The encoder crops the transparent border, so this frame covers only a part of the canvas.
    inset = ImageOps.expand(rgba, (4, 6, 3, 1))
    sources = {mode: rgba.convert(mode) for mode in ("L", "RGB", "RGBA")} | {"inset": inset}
    for (name, source), lossless in product(sources.items(), (False, True)):
        yield f"{name} WebP, lossless {lossless}", saved(source, "WEBP", lossless=lossless)
        frames = {"save_all": True, "append_images": [source.rotate(90)], "background": (9,) * 4}
        file = saved(source, "WEBP", lossless=lossless, **frames)
        yield f"{name} animated WebP, lossless {lossless}", file
    yield "WebP with lossy alpha", saved(rgba, "WEBP", quality=10, alpha_quality=30)
    yield "WebP with a profile", saved(rgba, "WEBP", icc_profile=bytes(1001), exif=turned(6))


def irregular_files() -> Iterator[tuple[str, bytes]]:
    """Files with faults that Pillow puts up with."""
    picture = scene(67, 45)
    end, scan, trailer = b"\xff\xd9", b"\xff\xda", b"a camera's trailer " * 40
    plain = saved(picture, "JPEG")
    restarts = saved(picture, "JPEG", restart_marker_blocks=2)
    passes = saved(picture, "JPEG", progressive=True, subsampling=0)
    for name, file in {"baseline": plain, "restarts": restarts, "progressive": passes}.items():
        yield f"{name} JPEG with spare bytes", file[:-2] + trailer + end
        yield f"{name} JPEG that ends early", file[: (file.rindex(scan) + len(file)) // 2] + end
    yield "JPEG with a trailer for an end mark", plain[:-2] + trailer
    yield "JPEG with a spare restart marker", restarts[:-2] + b"\xff\xd0" + end
    yield "JPEG with bytes before a restart", restarts.replace(b"\xff\xd1", trailer + b"\xff\xd1")
    yield "JPEG with a wrong restart marker", restarts.replace(b"\xff\xd1", b"\xff\xd2", 1)
    frame = restarts[: restarts.index(b"\xff\xc4")] + restarts[restarts.index(b"\xff\xdd") :]
    yield "frame of Motion JPEG", frame.replace(b"JFIF", b"AVI1")[:-2] + b"\xff" * 9 + end
    scans = passes.split(scan)
    for count in range(2, len(scans)):
        yield f"JPEG with {count - 1} of its scans", scan.join(scans[:count]) + end
    png = saved(picture, "PNG")
    yield "PNG with no end chunk", png[:-12]
    yield "PNG with a trailer for an end chunk", png[:-12] + b"\0" * 30
    yield "PNG with wrong CRCs", png[:-16] + b"crc!" + png[-12:-4] + b"crc!"
    for kind in ("PNG", "WEBP"):
        yield f"{kind} with a trailer", saved(picture, kind) + trailer


def cut_files() -> Iterator[tuple[str, bytes]]:
    """Every start of some files, as an interrupted download leaves them."""
    picture = scene(20, 18)
    for name, file in {
        "baseline JPEG": saved(picture, "JPEG"),
        "JPEG with restarts": saved(picture, "JPEG", restart_marker_blocks=1),
        "progressive JPEG": saved(picture, "JPEG", progressive=True),
        "PNG": saved(picture, "PNG"),
    }.items():
        yield from ((f"{size} bytes of a {name}", file[:size]) for size in range(len(file)))


def files() -> Iterator[tuple[str, bytes]]:
    yield from irregular_files()
    for width, height in ((1, 1), (7, 3), (67, 45)):
        rgb = scene(width, height)
        rgba = rgb.copy()
        rgba.putalpha(scene(width, height, 1).convert("L"))
        size = f"{width}x{height}"
        for mode in ("1", "L", "LA", "RGB", "RGBA"):
            yield f"{size} {mode} PNG", saved(rgba.convert(mode), "PNG")
        for bits in (1, 2, 4, 8):
            palette = rgb.quantize(2**bits)
            yield f"{size} {bits}-bit palette", saved(palette, "PNG", bits=bits)
            clear = saved(palette, "PNG", bits=bits, transparency=0)
            yield f"{size} {bits}-bit palette with a clear colour", clear
        yield f"{size} palette with alpha", saved(rgba.quantize(50), "PNG")
        for plain in (rgb, rgb.convert("L")):
            clear = saved(plain, "PNG", transparency=plain.getpixel((0, 0)))
            yield f"{size} {plain.mode} with a clear colour", clear
        yield (
            f"{size} animated PNG",
            saved(rgb, "PNG", save_all=True, append_images=[rgb.rotate(9)]),
        )

        inks = Image.merge("CMYK", rgba.split())
        for source, sampling, passes in product((rgb, rgb.convert("L"), inks), (0, 1, 2), (0, 1)):
            file = saved(source, "JPEG", subsampling=sampling, progressive=passes)
            yield f"{size} {source.mode} JPEG, sampling {sampling}, progressive {passes}", file
        yield f"{size} JPEG in RGB", saved(rgb, "JPEG", keep_rgb=True)
        yield f"{size} JPEG with restarts", saved(rgb, "JPEG", restart_marker_blocks=2)
        yield f"{size} JPEG with a profile", saved(rgb, "JPEG", icc_profile=bytes(100_000))
        yield f"{size} two JPEGs", saved(rgb, "MPO", save_all=True, append_images=[rgb.rotate(9)])
        yield from ((f"{size} {name}", file) for name, file in webp_files(rgba))
        for kind, code in product(("PNG", "JPEG", "WEBP"), range(1, 9)):
            yield f"{size} {kind} in orientation {code}", saved(rgb, kind, exif=turned(code))

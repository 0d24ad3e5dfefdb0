"""The inputs of the rows that time a whole task: passages to rerank, and speech."""

import io
import subprocess
import wave

import torch
from tensor_files import Tensors
from torch.nn import functional

QUERY = "How were candles made before the nineteenth century?"
SENTENCES = (
    "Early candles were made by dipping a cord into melted fat again and again.",
    "Beeswax gave a cleaner light, but only churches and the rich could pay for it.",
    "The river rose in the night, and by morning the lower road was under water.",
    "A braided wick bends as it burns, so it does not have to be trimmed.",
    "The train to the coast leaves twice a day, and takes about three hours.",
    "Most of the light comes from small grains of carbon that glow in the flame.",
)
SAMPLE_RATE = 16000


def passages() -> Tensors:
    """The query and 16 passages of 2 to 9 sentences, on a line each."""
    lines = [
        " ".join(SENTENCES[(i + j) % len(SENTENCES)] for j in range(2 + i * 3 % 8))
        for i in range(16)
    ]
    return {"x": torch.tensor(list("\n".join([QUERY, *lines]).encode()), dtype=torch.uint8)}


def speech() -> Tensors:
    """The sentences, which eSpeak NG reads in under 30 seconds."""
    spoken = subprocess.check_output(["espeak-ng", "--stdout", " ".join(SENTENCES)])
    with wave.open(io.BytesIO(spoken)) as file:
        samples = torch.frombuffer(bytearray(file.readframes(file.getnframes())), dtype=torch.int16)
        factor = SAMPLE_RATE / file.getframerate()
    resampled = functional.interpolate(
        samples[None, None] / 32768, scale_factor=factor, mode="linear"
    )
    return {"x": resampled.flatten()}

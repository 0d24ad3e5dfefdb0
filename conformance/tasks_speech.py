"""Compares transcripts and their times with those of transformers' Whisper."""

import subprocess
import wave
from ctypes import c_int64
from pathlib import Path
from typing import Any

import torch
import transformers
from families_saving import load_whole
from relative import close, same
from tasks_abi import Model
from tasks_samples import STORY, TEXTS
from torch import Tensor

RATE = 16000
_WINDOW_SECONDS = 30
_GERMAN = (
    "Guten Morgen. Heute ist das Wetter sehr schön, und wir gehen mit den Kindern in den Park."
)
_SPANISH = "Buenos días. Hoy hace mucho calor, y vamos a la playa con nuestros amigos. "


def _spoken(text: str, voice: str, file: Path) -> Tensor:
    subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", file, text], check=True)
    with wave.open(str(file)) as sound:
        frames, rate = bytearray(sound.readframes(sound.getnframes())), sound.getframerate()
    samples = torch.frombuffer(frames, dtype=torch.int16) / 32768
    # Both libraries get the same samples, so a crude resampling will do.
    return torch.nn.functional.interpolate(samples[None, None], None, RATE / rate, "linear")[0, 0]


def _compare(ours: Model, theirs: Any, processor: Any, sound: Tensor, **options: Any) -> None:
    seconds = len(sound) / RATE
    what = f"{seconds:.1f} seconds with {options}"
    whole = {"truncation": False, "padding": "longest"} if seconds > _WINDOW_SECONDS else {}
    features = processor(sound.numpy(), sampling_rate=RATE, return_tensors="pt", **whole)
    spectrogram = features.input_features
    close("spectrograms", what, ours.tensor("features", sound, c_int64(RATE)), spectrogram[0])

    language, segments = ours.transcribe(sound, RATE, **options)
    if "language" not in options:
        (token,) = theirs.detect_language(spectrogram[..., :3000])
        same("languages", what, f"<|{language}|>", processor.decode(token))
    task = "translate" if options.pop("translate", False) else "transcribe"
    timed = {"return_timestamps": True, "return_segments": True}
    expected = [
        (
            round(float(segment["start"]), 2),
            round(float(segment["end"]), 2),
            processor.decode(segment["tokens"], skip_special_tokens=True),
        )
        for segment in theirs.generate(spectrogram, task=task, **timed, **options)["segments"][0]
    ]
    found = [(round(start, 2), round(end, 2), text) for start, end, text in segments]
    # transformers may start another window in the silence that pads a short sound. Wick does not.
    if found and found[-1][1] >= seconds and seconds <= _WINDOW_SECONDS:
        expected = expected[: len(found)]
    same("transcripts", what, found, expected)


def check_transcribing(root: Path, folder: Path, quick: bool) -> None:
    ours = Model("transcriber", folder)
    file = root / "speech.wav"
    english, german = _spoken(TEXTS[0], "en-us", file), _spoken(_GERMAN, "de", file)
    long = _spoken(STORY, "en-us", file)
    assert len(long) > _WINDOW_SECONDS * RATE
    cases: list[tuple[Tensor, dict[str, Any]]] = [(german, {}), (long, {"language": "en"})]
    if not quick:
        spanish = _spoken(_SPANISH, "es", file)
        cases += [(sound, {}) for sound in (english, spanish, long[: 20 * RATE], long[: 30 * RATE])]
        cases += [
            (german, {"language": "de", "translate": True}),
            (spanish, {"translate": True}),
            (english, {"language": "de"}),
            (german, {"num_beams": 3}),
            (long, {"num_beams": 2}),
            (torch.cat([german, torch.zeros(25 * RATE), german]), {}),
            (torch.cat([long, english, long]), {}),
        ]
    theirs = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    for sound, options in cases:
        _compare(ours, theirs, processor, sound, **options)
    saved = ours.save(root / "saved")
    processor = transformers.AutoProcessor.from_pretrained(saved)
    _compare(Model("transcriber", saved), load_whole(str(folder), saved), processor, english)

"""ONNX Runtime's side of the rows trees-…. It takes the arguments that onnx_peer.py does."""

import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from harness import peak_memory, timer_of
from tensor_files import load_file, save_file

TRAINING_ROWS = 10_000


def exported(library: str, features: int) -> bytes:
    """Trains a classifier of two noisy classes. With no ZipMap, ONNX Runtime builds no dicts."""
    import lightgbm
    import onnxmltools
    import skl2onnx
    import xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType
    from sklearn.ensemble import RandomForestClassifier

    generator = np.random.default_rng(0)
    x = generator.normal(size=(TRAINING_ROWS, features)).astype(np.float32)
    signal = np.tanh(x @ generator.normal(size=(features, 8))).sum(1) + 2 * x[:, 0] * x[:, 1]
    y = (signal + generator.normal(size=TRAINING_ROWS) > 0).astype(np.int64)
    declared = [("x", FloatTensorType([None, features]))]
    if library == "forest":
        forest = RandomForestClassifier(100, random_state=0).fit(x, y)
        model = skl2onnx.to_onnx(forest, x[:1], options={"zipmap": False})
    elif library == "lightgbm":
        booster = lightgbm.LGBMClassifier(n_estimators=300, verbose=-1).fit(x, y)
        model = onnxmltools.convert_lightgbm(booster, initial_types=declared, zipmap=False)
    else:
        booster = xgboost.XGBClassifier(n_estimators=300).fit(x, y)
        model = onnxmltools.convert_xgboost(booster, initial_types=declared)
    return bytes(model.SerializeToString())


def serve(folder: Path) -> None:
    idle = peak_memory()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    # It would warn on each run that LightGBM's files declare one label.
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / "exported", options)
    feed = {session.get_inputs()[0].name: load_file(folder / "inputs")["x"].numpy()}
    save_file({"y": torch.tensor(session.run(None, feed)[1])}, folder / "theirs")
    print(peak_memory() - idle, flush=True)
    timer = timer_of(lambda: session.run(None, feed))
    for count in map(int, sys.stdin):
        print(timer(count), flush=True)


def write_model(name: str, folder: Path) -> None:
    features = load_file(folder / "inputs")["x"].shape[1]
    (folder / "exported").write_bytes(exported(name.split("-")[1], features))
    print("ONNX-Runtime/exported")


if __name__ == "__main__":
    if len(sys.argv) > 3:
        serve(Path(sys.argv[2]))
    else:
        write_model(sys.argv[1], Path(sys.argv[2]))

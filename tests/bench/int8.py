"""Measures int8 beside ONNX Runtime. Needs the packages onnx, onnxruntime and onnxslim.

int8.py FUSESCOPE FOLDER...

Each folder holds a model.onnx, and a test_data_set_0 with its input_N.pb. Each tool quantizes the model for itself, by
that sample: statically if it has convolutions, and otherwise dynamically. Both then run on 2 threads, in alternating
rounds, and each gets its best median.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxslim
from onnxruntime import quantization
from timing import Feed, feed_of, onnxruntime_ms, our_ms

THREADS = 2
ROUNDS = 3
RUNS = 30


class OneSample(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feed: Feed) -> None:
        self.left = [feed]

    def get_next(self) -> Feed | None:
        return self.left.pop() if self.left else None


def quantize_as_peer(model: Path, feed: Feed, out: Path) -> None:
    slim = onnxslim.slim(str(model), skip_fusion_patterns=["FusionGemm"])
    onnx.save(slim, out)
    if any(node.op_type == "Conv" for node in slim.graph.node):
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(out, out, OneSample(feed), per_channel=True, activation_type=unsigned)
    else:
        quantization.quantize_dynamic(out, out, per_channel=True)


def measure(program: str, folder: Path, scratch: Path) -> np.ndarray:
    model, sample = folder / "model.onnx", folder / "test_data_set_0"
    ours, theirs = scratch / "ours.onnx", scratch / "theirs.onnx"
    feed = feed_of(model, sample)
    quantize_as_peer(model, feed, theirs)
    flags = ["--inputs", sample, "--to", "int8", "--max-error", "1", "-o", ours]
    subprocess.run([program, "precision", model, *map(str, flags)], check=True, capture_output=True)
    rounds = [
        [our_ms(program, each, sample, THREADS, RUNS) for each in (model, ours, theirs)]
        + [onnxruntime_ms(theirs, feed, THREADS, RUNS)]
        for _ in range(ROUNDS)
    ]
    return np.asarray(np.min(rounds, axis=0))


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print("| Model | Fusescope, fp32 | Fusescope, its int8 | Fusescope, ONNX Runtime's int8 | ONNX Runtime | Speed |")
    for folder in map(Path, sys.argv[2:]):
        with tempfile.TemporaryDirectory() as scratch:
            times = measure(sys.argv[1], folder, Path(scratch))
        print(f"| {folder.name} | {' | '.join(f'{ms:.3g}' for ms in times)} | {times[3] / times[1]:.2f}x |", flush=True)


if __name__ == "__main__":
    main()

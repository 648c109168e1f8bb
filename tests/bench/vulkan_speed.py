"""Times the Vulkan back end beside ncnn's, in float32, on the same device and in alternation.

Each folder holds a model.onnx with one float32 input of a fixed shape, at batch 1. docs/vulkan.md has the commands.
"""

import argparse
import ctypes
import importlib.metadata
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, TypeAlias

import ncnn
import numpy as np
import onnx
from numpy.typing import NDArray

PROGRAM = os.environ.get("FUSESCOPE", Path(__file__).resolve().parents[2] / "build/bin/fusescope")
TOLERANCE = 1e-3
Floats: TypeAlias = NDArray[np.float32]


def fusescope(*words: object) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile() as report:
        subprocess.run([str(PROGRAM), *map(str, words), "--json", report.name], check=True, stdout=subprocess.DEVNULL)
        return dict(json.loads(Path(report.name).read_text()))


def share_drivers() -> None:
    """Gives ncnn the loader and the Lavapipe that Fusescope uses."""
    prefix = os.environ.get("CONDA_PREFIX") or sys.exit("start this with ./dev exec")
    os.environ.setdefault("VK_ADD_DRIVER_FILES", f"{prefix}-lavapipe/share/vulkan/icd.d")
    ctypes.CDLL(f"{prefix}/lib/libvulkan.so.1")


class Peer:
    """A model that pnnx has converted, on one of ncnn's Vulkan devices. All its fast paths for float32 are on."""

    def __init__(self, model: onnx.ModelProto, scratch: Path, device: int) -> None:
        onnx.save(model, scratch / "model.onnx")  # pnnx writes its files beside it
        # The program itself, as the module round it needs PyTorch.
        converter = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
        subprocess.run([converter, "model.onnx", "fp16=0"], cwd=scratch, check=True, capture_output=True)
        self.net = ncnn.Net()
        self.net.opt.use_vulkan_compute = True
        for lower in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage"):
            setattr(self.net.opt, f"use_{lower}", False)
        self.net.set_vulkan_device(device)
        files = scratch / "model.ncnn"
        if self.net.load_param(f"{files}.param") or self.net.load_model(f"{files}.bin"):
            sys.exit("ncnn cannot load what pnnx wrote")

    def run(self, sample: Floats) -> Floats:
        with self.net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(sample[0]))
            return np.array(extractor.extract("out0")[1])

    def milliseconds(self, sample: Floats, runs: int) -> float:
        times = []
        for _ in range(runs + 1):
            start = time.perf_counter()
            self.run(sample)
            times.append(1000 * (time.perf_counter() - start))
        return statistics.median(times[1:])


def speed_of(folder: Path, device: int, args: argparse.Namespace) -> float:
    """Prints a row, and returns ncnn's latency over ours: each the best median of the rounds."""
    model = onnx.load(folder / "model.onnx")
    shape = [size.dim_value for size in model.graph.input[0].type.tensor_type.shape.dim]
    sample = np.random.default_rng(1).standard_normal(shape, np.float32)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        np.save(scratch / "input.npy", sample)
        peer = Peer(model, scratch, device)
        chosen = ncnn.get_gpu_info(device).device_name().split(" (")[0]
        flags = ["--inputs", scratch / "input.npy", "--backend", "vulkan", "--device", chosen]
        written = fusescope("run", folder / "model.onnx", *flags, "--outputs", scratch)["outputs"][0]["file"]
        got, want = onnx.numpy_helper.to_array(onnx.load_tensor(written)).ravel(), peer.run(sample).ravel()
        error = np.abs(got - want).max() / np.abs(want).max()
        ours = theirs = float("inf")
        for _ in range(args.rounds):
            profile = fusescope("profile", folder / "model.onnx", *flags, "--runs", args.runs)
            ours = min(ours, profile["latency_ms"]["median"])
            theirs = min(theirs, peer.milliseconds(sample, args.runs))
    print(f"{folder.name:24} {ours:9.2f} ms {theirs:9.2f} ms {theirs / ours:7.2f}x {error:9.1e}", flush=True)
    if not error <= TOLERANCE:
        sys.exit(f"{folder.name}: the outputs differ from ncnn's")
    return theirs / ours


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folders", type=Path, nargs="+")
    cli.add_argument("--device", default="", help="a part of its name; by default, the one that ncnn prefers")
    cli.add_argument("--rounds", type=int, default=3)
    cli.add_argument("--runs", type=int, default=5, help="in each round")
    args = cli.parse_args()
    share_drivers()
    names = [ncnn.get_gpu_info(number).device_name() for number in range(ncnn.get_gpu_count())]
    matches = [number for number, name in enumerate(names) if args.device.lower() in name.lower()]
    if not matches:
        sys.exit(f"ncnn has no such Vulkan device; it has {names}")
    device = matches[0] if args.device else ncnn.get_default_gpu_index()
    software = 3  # among ncnn's types of device
    print(names[device], "(software device)" if ncnn.get_gpu_info(device).type() == software else "")
    print(f"{'Model':24} {'Fusescope':>12} {'ncnn':>12} {'Speed':>8} {'Error':>9}")
    speeds = [speed_of(folder, device, args) for folder in args.folders]
    print(f"Geometric mean {statistics.geometric_mean(speeds):.2f}x, worst {min(speeds):.2f}x")


if __name__ == "__main__":
    main()

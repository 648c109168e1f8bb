"""Runs trained models from Hugging Face with no fallback, and compares outputs and latency with ONNX Runtime's."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

sys.dont_write_bytecode = True

import models  # noqa: E402

PROGRAM = os.environ.get("FUSESCOPE", Path(__file__).resolve().parents[2] / "build/bin/fusescope")
THREADS = os.cpu_count() or 1
SLOWEST_FP32 = 0.8
TOLERANCE = 1e-3


def fusescope(command: str, home: Path, *flags: str) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile() as report:
        shared = ["--inputs", str(home / "inputs.npz"), "--no-fallback", "--threads", str(THREADS)]
        words = [str(PROGRAM), command, str(home / "model.onnx"), *shared, "--json", report.name, *flags]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return dict(json.loads(Path(report.name).read_text()))


def session_for(model: Path, optimized: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.x64quantprecision", "1")  # or its AVX2 sums saturate
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail:  # this fusion breaks some fp16 models
        return onnxruntime.InferenceSession(model, options, disabled_optimizers=["SimplifiedLayerNormFusion"])


def deviation(got: list[Any], want: list[Any]) -> float:
    """max abs(got - want) / max abs(want), of the worst output."""
    if [tensor.shape for tensor in got] != [tensor.shape for tensor in want]:
        return float("inf")
    return float(np.max([np.abs(a.astype(float) - b).max() / np.abs(b).max() for a, b in zip(got, want, strict=True)]))


def our_outputs(home: Path) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        outputs = fusescope("run", home, "--outputs", folder)["outputs"]
        return [onnx.numpy_helper.to_array(onnx.load_tensor(output["file"])) for output in outputs]


def peer_milliseconds(home: Path, inputs: models.Inputs) -> float:
    session = session_for(home / "model.onnx", optimized=True)
    times: list[float] = []
    while len(times) < 5 or sum(times) < 2:
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times[2:]))


def restarted(home: Path, names: list[str]) -> Path:
    """A copy that gives these tensors as outputs, and whose later nodes take them from inputs."""
    model, inputs, copy = onnx.load(home / "model.onnx"), dict(np.load(home / "inputs.npz")), home / "restarted"
    copy.mkdir(exist_ok=True)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    onnx.save(model, copy / "model.onnx")
    for name, value in zip(names, session_for(copy / "model.onnx", optimized=False).run(names, inputs), strict=True):
        given = f"given_{len(inputs)}"
        inputs[given] = value
        model.graph.input.append(onnx.helper.make_tensor_value_info(given, onnx.TensorProto.FLOAT, value.shape))
        for node in model.graph.node:
            node.input[:] = [given if each == name else each for each in node.input]
    onnx.save(model, copy / "model.onnx")
    np.savez(copy / "inputs.npz", **inputs)
    return copy


def deviations(home: Path) -> tuple[float, float]:
    """From ONNX Runtime with its optimizer off: ours, and its own with the optimizer on."""
    inputs = dict(np.load(home / "inputs.npz"))
    want, optimized = (session_for(home / "model.onnx", optimized=on).run(None, inputs) for on in (False, True))
    return deviation(our_outputs(home), want), deviation(optimized, want)


def check(name: str, home: Path, rounds: int) -> bool:
    inputs = dict(np.load(home / "inputs.npz"))
    error, own_error = deviations(home)
    line = f"{name:18} error {error:.1e} (ONNX Runtime with and without its optimizer: {own_error:.1e})"
    if restarts := models.restarts(name, onnx.load(home / "model.onnx").graph):
        error = deviations(restarted(home, restarts))[0]
        line += f", {error:.1e} with {len(restarts)} restarts"

    holds = error <= models.TOLERANCES.get(name, TOLERANCE)
    if rounds > 0:
        times = [
            (fusescope("profile", home)["latency_ms"]["median"], peer_milliseconds(home, inputs)) for _ in range(rounds)
        ]
        ours, theirs = np.median(times, axis=0)
        line += f"  {ours:8.1f} ms against {theirs:8.1f} ms: {theirs / ours:.2f}x"
        holds = holds and (name in models.LOW_PRECISION or theirs / ours >= SLOWEST_FP32)
    print(line if holds else f"{line}  FAILS", flush=True)
    return holds


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path, help="where the models are kept")
    cli.add_argument("--only", nargs="+", choices=list(models.MAKERS), default=list(models.MAKERS))
    cli.add_argument("--rounds", type=int, default=3, help="of timing; 0 compares only the outputs")
    args = cli.parse_args()
    results = [check(name, models.prepare(name, args.folder), args.rounds) for name in args.only]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

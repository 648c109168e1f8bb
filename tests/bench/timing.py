"""Median latencies, in milliseconds, for the benchmarks that compare Fusescope with other runtimes."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

WARM_UP_RUNS = 5

Feed = dict[str, np.ndarray]


def session_of(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


def feed_of(model: Path, sample: Path) -> Feed:
    return {
        slot.name: onnx.numpy_helper.to_array(onnx.load_tensor(str(sample / f"input_{place}.pb")))
        for place, slot in enumerate(session_of(model, 1).get_inputs())
    }


def median_ms(run: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UP_RUNS:])


def onnxruntime_ms(model: Path, feed: Feed, threads: int, runs: int) -> float:
    session = session_of(model, threads)
    return median_ms(lambda: session.run(None, feed), runs)


def our_ms(program: str, model: Path, sample: Path, threads: int, runs: int, *options: object) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "profile.json"
        flags = ["--inputs", sample, "--runs", runs, "--threads", threads, "--no-fallback", "--json", report, *options]
        subprocess.run([program, "profile", model, *map(str, flags)], check=True, capture_output=True)
        return float(json.loads(report.read_text())["latency_ms"]["median"])

"""Measures float32 latency beside ONNX Runtime and OpenVINO. Needs the packages onnx, onnxruntime and openvino.

Each folder holds a model.onnx, and a test_data_set_0 with its input_N.pb. All take turns for a few rounds, and each
gets its best median. Fusescope runs as it is, without depth-first pipelines, and tuned if that is asked for.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import openvino
from timing import feed_of, median_ms, our_ms, session_of

FEWEST_RUNS = 5
ROUND_MS = 400
SPINNING_SECONDS = 0.1  # for which a runtime's idle threads would take cores from the next


def latencies(args: argparse.Namespace, folder: Path, recipe: Path) -> dict[str, float]:
    model, sample = folder / "model.onnx", folder / "test_data_set_0"
    feed = feed_of(model, sample)
    session = session_of(model, args.threads)
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": args.threads}
    request = openvino.Core().compile_model(str(model), "CPU", settings).create_infer_request()
    runs = max(FEWEST_RUNS, int(ROUND_MS / median_ms(lambda: session.run(None, feed), 1)))

    def ours(*options: object) -> Callable[[], float]:
        return lambda: our_ms(args.fusescope, model, sample, args.threads, runs, *options)

    contenders = {"Fusescope": ours(), "No pipelines": ours("--fusion-off", "depth-first")}
    if args.tune:
        flags = ["--inputs", sample, "--threads", args.threads, "--time-limit", args.tune, "-o", recipe]
        subprocess.run([args.fusescope, "tune", model, *map(str, flags)], check=True, capture_output=True)
        contenders["Tuned"] = ours("--recipe", recipe)
    contenders["ONNX Runtime"] = lambda: median_ms(lambda: session.run(None, feed), runs)
    contenders["OpenVINO"] = lambda: median_ms(lambda: request.infer(feed, share_inputs=True, share_outputs=True), runs)

    best: dict[str, float] = {}
    for _ in range(args.rounds):
        for name, measure in contenders.items():
            time.sleep(SPINNING_SECONDS)
            best[name] = min(measure(), best.get(name, float("inf")))
    return best


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("fusescope")
    cli.add_argument("folders", type=Path, nargs="+")
    cli.add_argument("--threads", type=int, default=2)
    cli.add_argument("--rounds", type=int, default=3)
    cli.add_argument("--tune", type=int, metavar="SECONDS", help="for each model")
    args = cli.parse_args()

    speeds: list[dict[str, float]] = []
    for folder in args.folders:
        with tempfile.TemporaryDirectory() as scratch:
            times = latencies(args, folder, Path(scratch) / "recipe.json")
        if not speeds:
            print_row("Model, ms (speed)", *times)
        speeds.append({name: times["ONNX Runtime"] / ms for name, ms in times.items()})
        print_row(folder.name, *(f"{ms:.4g} ({speeds[-1][name]:.2f}x)" for name, ms in times.items()))
    means = [statistics.geometric_mean(row[name] for row in speeds) for name in speeds[0]]
    print_row("Geometric mean", *(f"{mean:.2f}x" for mean in means))


if __name__ == "__main__":
    main()

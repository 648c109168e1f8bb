"""Measures the rewrites beside OnnxSlim and on ONNX Runtime. Needs the packages onnx, onnxruntime and onnxslim.

patterns.py FUSESCOPE slim MODEL...            nodes left, and seconds from file to file, for both tools
patterns.py FUSESCOPE each NAME,... MODEL...   ONNX Runtime's latency without each pattern over that with it
patterns.py FUSESCOPE growth                   seconds for graphs of 6,250 to 50,000 nodes
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxslim


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def optimize(program: str, model: Path, out: Path, *flags: str) -> None:
    command = [program, "optimize", str(model), "-o", str(out), "--opset", "24", "--no-verify", *flags]
    subprocess.run(command, check=True, capture_output=True)


def nodes(model: Path) -> int:
    return len(onnx.load(model, load_external_data=False).graph.node)


def beside_slim(program: str, models: list[Path], folder: Path) -> None:
    totals = np.zeros(2)
    for model in models:
        ours, theirs = folder / "ours.onnx", folder / "theirs.onnx"
        tools = [partial(optimize, program, model, ours), partial(onnxslim.slim, str(model), str(theirs))]
        with contextlib.redirect_stdout(None):
            best = np.min([[seconds(tool) for tool in tools] for _ in range(2)], axis=0)
        totals += best
        print(f"{model.parent.name:20} {nodes(ours):5} and {nodes(theirs):5} nodes in {best.round(2)} s")
    print(f"{totals[0]:.1f} s beside OnnxSlim's {totals[1]:.1f} s: {totals[1] / totals[0]:.1f} times as fast")


def runner(model: Path) -> Callable[[], object]:
    """Runs on one thread. An open batch is 1, and any other open dimension is 128."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    feeds = {}
    for given in session.get_inputs():
        shape = [size if isinstance(size, int) else 128 if axis else 1 for axis, size in enumerate(given.shape)]
        is_float = given.type == "tensor(float)"
        feeds[given.name] = np.random.default_rng(0).random(shape, np.float32) if is_float else np.ones(shape, np.int64)
    return partial(session.run, None, feeds)


def each_pattern(program: str, names: list[str], models: list[Path], folder: Path) -> None:
    on, off = folder / "on.onnx", folder / "off.onnx"
    for name in names:
        for model in models:
            optimize(program, model, on, "--fusion-on", name)
            optimize(program, model, off, "--fusion-off", name)
            if on.read_bytes() == off.read_bytes():
                continue
            with_it, without = runner(on), runner(off)
            ratios = [seconds(without) / seconds(with_it) for _ in range(101)][1:]
            low, median, high = statistics.quantiles(ratios)
            print(f"{name:22} {model.parent.name:20} {median:.2f} (quartiles {low:.2f} and {high:.2f})", flush=True)


def chain_of_blocks(count: int) -> onnx.ModelProto:
    """Ten nodes to a block, of which four patterns leave three."""
    lines = [
        f"t{i} = Transpose(w) p{i} = MatMul(x{i}, t{i}) b{i} = Add(p{i}, bias) i{i} = Identity(b{i}) "
        f"a{i} = Div(i{i}, root) e{i} = Erf(a{i}) s{i} = Add(e{i}, one) m{i} = Mul(i{i}, s{i}) h{i} = Mul(m{i}, half) "
        f"x{i + 1} = Add(h{i}, x{i})"
        for i in range(count)
    ]
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 20]> g (float[N,2] x0) => (float[N,2] x{count}) '
        "<float[2,2] w = {1, 2, 3, 4}, float[2] bias = {1, 2}, float root = {1.4142135}, float one = {1}, "
        f"float half = {{0.5}}> {{ {' '.join(lines)} }}"
    )


def growth(program: str, folder: Path) -> None:
    model, out = folder / "chain.onnx", folder / "out.onnx"
    for count in (625, 1250, 2500, 5000):
        onnx.save(chain_of_blocks(count), model)
        best = min(seconds(partial(optimize, program, model, out)) for _ in range(3))
        print(f"{nodes(model):6} nodes to {nodes(out):6} in {best:.2f} s, {1e6 * best / nodes(model):.0f} µs for each")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        match sys.argv[1:]:
            case [program, "slim", *models] if models:
                beside_slim(program, [Path(model) for model in models], Path(folder))
            case [program, "each", names, *models]:
                each_pattern(program, names.split(","), [Path(model) for model in models], Path(folder))
            case [program, "growth"]:
                growth(program, Path(folder))
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()

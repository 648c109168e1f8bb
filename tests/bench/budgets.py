"""Measures what memory budgets cost, and how near plans are to their bound and to what the worker really takes.

Each folder holds a model.onnx. The plans of one model take turns for a few rounds, and each gets its best median.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

MIB = 1 << 20


def profile(program: str, model: Path, options: list[str]) -> dict[str, Any]:
    """The JSON of a profile. It is empty if the budget is not met."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "profile.json"
        command = [program, "profile", str(model), "--json", str(report), *options]
        done = subprocess.run(command, check=False, capture_output=True)
        if done.returncode == 1:
            return {}
        done.check_returncode()
        return dict(json.loads(report.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--program", default="build/bin/fusescope")
    parser.add_argument("--shares", type=float, nargs="*", default=[0.5, 0.25], help="of the arena with no budget")
    parser.add_argument("--rounds", type=int, default=3)
    args, options = parser.parse_known_args()
    for folder in args.folders:
        model = folder / "model.onnx"
        free = profile(args.program, model, options)
        arena, memory = free["activation_bytes"], free["memory"]
        budgets = [0, *(int(arena * share) for share in args.shares)]
        times: dict[int, list[float]] = {budget: [] for budget in budgets}
        for budget in budgets * args.rounds:
            if result := profile(args.program, model, [*options, "--memory-budget", str(budget)]):
                times[budget].append(result["latency_ms"]["median"])
        costs = [f"{min(times[budget]) / min(times[0]):.2f}x" if times[budget] else "no fit" for budget in budgets[1:]]
        total = memory["host"]["total"]
        print(
            f"{folder.name:18} arena {arena / MIB:6.2f} MiB, {arena / memory['lower_bound']:.3f} of its bound;"
            f" planned {total / MIB:6.1f} MiB, took {memory['host']['measured'] / total:.3f} of that;",
            *costs,
            flush=True,
        )


if __name__ == "__main__":
    main()

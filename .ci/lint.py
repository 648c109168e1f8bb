"""Checks the format of the sources and runs the linters. `./dev lint` starts it, inside the environment."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True

import tidy  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent


def files_under(paths: list[Path]) -> list[Path]:
    """Those that Git tracks, or would."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *map(str, paths)]
    names = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def passes(command: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    print(f"lint: {' '.join(command)} ({len(files)} files)", flush=True)
    return subprocess.run([*command, *map(str, files)], cwd=ROOT, check=False).returncode == 0


def main() -> int:
    cli = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    cli.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="folders or files; by default, all")
    cli.add_argument("--fix", action="store_true", help="reformat, and apply the fixes that ruff offers")
    cli.add_argument("--jobs", type=int, default=int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1)))
    args = cli.parse_args()
    files = files_under([path.resolve() for path in args.paths])
    if not files:
        cli.error("there is no file under those paths")
    cpp = [file for file in files if file.suffix in (".cpp", ".h")]
    python = [file for file in files if file.suffix == ".py"]

    results = {
        "clang-format": passes(["clang-format", *(["-i"] if args.fix else ["--dry-run", "--Werror"])], cpp),
        "ruff format": passes(["ruff", "format", "--quiet", *([] if args.fix else ["--diff"])], python),
        "ruff": passes(["ruff", "check", "--quiet", *(["--fix"] if args.fix else [])], python),
        "mypy": passes(["mypy", "--strict", "--ignore-missing-imports", "--no-error-summary"], python),
        "clang-tidy": tidy.passes(cpp, args.jobs),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint: failed: {', '.join(failed)}" if failed else "lint: all clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

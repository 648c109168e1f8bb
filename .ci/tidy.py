"""Runs clang-tidy on one unity file for each target, since nearly all its time goes on the headers that files share.

A pass is remembered by the hash of all that went into it, in the user's cache folder, so clones share it.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CLANG_TIDY = os.environ.get("CLANG_TIDY", "clang-tidy")
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fusescope" / "tidy"

# QtTest calls slots, which cannot be static.
TEST_CHECKS = "-readability-convert-member-functions-to-static"


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str
    flags: tuple[str, ...]
    precompiled: tuple[str, ...]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def included_by(file: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include "([^"]+)"', file.read_text(errors="replace"), re.MULTILINE)


def target_of(entry: dict[str, str]) -> Target:
    """Of GCC's flags, keeps those that say what the code means."""
    words = shlex.split(entry["command"])
    flags: list[str] = []
    precompiled = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "-isystem":
            flags += [word, following]
        elif word == "-include":
            precompiled.append(following)
        elif word.startswith(("-D", "-I", "-std=", "-fPIC", "-fopenmp")):
            flags.append(word)
    name = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[-1]
    return Target(name, words[0], tuple(flags), tuple(precompiled))


def sources_by_target(wanted: set[Path]) -> dict[Target, list[Path]]:
    targets: dict[Target, list[Path]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        for source in map(Path, included_by(file)) if file.parent.name == "Unity" else [file]:
            if source in wanted:
                wanted.remove(source)
                targets.setdefault(target_of(entry), []).append(source)
    return targets


def generate_headers() -> None:
    outputs = (line.split(":")[0] for line in output_of("ninja", "-C", BUILD, "-t", "targets", "all").splitlines())
    if headers := [output for output in outputs if output.endswith(".pb.h") and not output.startswith("/")]:
        output_of("ninja", "-C", BUILD, *headers)


def with_headers(sources: list[Path]) -> list[Path]:
    found, waiting = set(sources), list(sources)
    while waiting:
        file = waiting.pop()
        candidates = {folder / name for name in included_by(file) for folder in (ROOT, BUILD, file.parent)}
        fresh = {header for header in candidates - found if header.is_file()}
        found |= fresh
        waiting += fresh
    return sorted(found)


def fingerprint(command: list[str], sources: list[Path]) -> str:
    """environment.yml stands for the libraries' headers."""
    files = [ROOT / ".clang-tidy", ROOT / "environment.yml", Path(__file__), *with_headers(sources)]
    parts = [output_of(CLANG_TIDY, "--version"), *command, *(f"{f}\0{f.read_text(errors='replace')}" for f in files)]
    return hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


@cache
def toolchain_flags(compiler: str) -> list[str]:
    """Points clang at the headers that the compiler finds by itself: its standard library's, and the environment's."""
    installation = Path(output_of(compiler, "-print-libgcc-file-name").strip()).resolve().parent
    sysroot = output_of(compiler, "-print-sysroot").strip()
    return [
        f"--gcc-install-dir={installation}",
        f"-idirafter{sys.prefix}/include",
        f"-idirafter{installation}/include",  # omp.h
        *([f"--sysroot={sysroot}"] if sysroot else []),
    ]


def check(target: Target, sources: list[Path], reported: list[Path]) -> bool:
    own = set(reported) & set(with_headers(sources))
    options = [f"--config-file={ROOT / '.clang-tidy'}", "--quiet"]
    options.append(
        f"--header-filter=^{re.escape(str(ROOT))}/({'|'.join(str(f.relative_to(ROOT)) for f in sorted(own))})$"
    )
    if sources[0].is_relative_to(ROOT / "tests"):
        options.append(f"--checks={TEST_CHECKS}")
    flags = [*target.flags, *toolchain_flags(target.compiler), "-w"]
    stamp = PASSED / fingerprint([option.replace("\\", "") for option in options] + flags, sources)
    if stamp.exists():
        return True

    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        unity = Path(scratch, "unity.cpp")
        unity.write_text("".join(f'#include "{file}"\n' for file in [*target.precompiled, *sources]))
        # What moc writes is not ours to lint, so empty files do for it, and nothing has to be built first.
        for name in {name for source in sources for name in included_by(source) if name.endswith(".moc")}:
            Path(scratch, name).touch()
        command = [CLANG_TIDY, *options, str(unity), "--", f"-I{scratch}", *flags]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    findings = done.stdout.replace(f"{ROOT}/", "") if done.returncode else ""
    print(
        f"{findings}lint: clang-tidy {target.name} ({len(sources)} files, {time.monotonic() - start:.0f} s)", flush=True
    )
    if done.returncode == 0:
        PASSED.mkdir(parents=True, exist_ok=True)
        stamp.touch()
    return done.returncode == 0


def passes(files: list[Path], jobs: int) -> bool:
    """Checks the sources among the files, and the headers among them that those include."""
    targets = sources_by_target({file for file in files if file.suffix == ".cpp"})
    if targets:
        generate_headers()
    largest_first = sorted(targets, key=lambda target: -len(targets[target]))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda target: check(target, sorted(targets[target]), files), largest_first))
    return all(results)

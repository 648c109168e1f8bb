"""Makes an archive of the built programs that runs from any folder, with no conda and no compiler.

Run it inside the environment, as `./dev package` does. The libraries come from there, with their licences.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PREFIX = Path(os.environ["CONDA_PREFIX"])

# What is loaded while the programs run, so that no linker knows of it.
LOADED = (
    "lib/libonnxruntime.so.1",
    "lib/libvulkan.so.1",
    "lib/libxcb-cursor.so.0",
    "lib/qt6/plugins/platforms/libq[xow]*.so",
    "lib/qt6/plugins/wayland-shell-integration/libxdg-shell.so",
    "lib/qt6/plugins/platforminputcontexts/libcompose*.so",
    "lib/qt6/plugins/iconengines/*.so",
    "lib/qt6/plugins/imageformats/libq[js]*.so",
)
# Packages that are compiled into the programs, and one that holds the licence of another.
ALSO_LICENSED = ("freetype", "llvmdev", "cli11", "nlohmann_json", "libvulkan-headers", "vulkan-memory-allocator")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def libraries_for(files: list[Path]) -> set[Path]:
    """Those of the environment. The C library is the machine's own."""
    needed = {Path(os.path.normpath(path)) for path in re.findall(r"=> (/.*) \(0x", output_of("ldd", *files))}
    return {path for path in needed if path.is_relative_to(PREFIX)}


def for_any_machine(contents: bytes) -> bytes:
    """Libraries have the environment's folder compiled in. They get the system's fonts and keyboards instead."""
    prefix = re.escape(bytes(PREFIX))

    def rewritten(text: re.Match[bytes]) -> bytes:
        rooted = re.sub(prefix + rb"(?=/etc|/var)", b"", text[0])
        return re.sub(prefix, b"/usr", rooted).ljust(len(text[0]), b"\0")

    return re.sub(prefix + rb"[^\0]*", rewritten, contents)


def copy_library(library: Path, folder: Path) -> None:
    is_plugin = library.is_relative_to(PREFIX / "lib/qt6")
    copy = folder / (library.relative_to(PREFIX) if is_plugin else Path("lib", library.name))
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(for_any_machine(library.read_bytes()))


def make_relocatable(program: Path, script: Path) -> None:
    script.write_text(f"file(RPATH_SET FILE [[{program}]] NEW_RPATH [[$ORIGIN/../lib]])")
    output_of("cmake", "-P", script)
    program.write_bytes(for_any_machine(program.read_bytes()))


def copy_licences(libraries: Iterable[Path], folder: Path) -> None:
    shipped = {str(library.relative_to(PREFIX)) for library in libraries}
    rows = []
    for record in sorted((PREFIX / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in ALSO_LICENSED and shipped.isdisjoint(package["files"]):
            continue
        for place in ("info/licenses", "share/licenses"):
            texts = Path(package["extracted_package_dir"], place)
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
        rows.append(f"| {package['name']} | {package['version']} | {package['license']} |\n")
    heading = (
        "# Third-party software\n\nThe libraries in `lib` are linked dynamically, and can be replaced. They are"
        " conda-forge's builds, with the system's folders in the place of those that were compiled in.\n\n"
        "| Package | Version | Licence |\n|---|---|---|\n"
    )
    (folder / "README.md").write_text(heading + "".join(rows))


def main() -> None:
    version = output_of(BUILD / "bin/fusescope", "--version").split()[-1]
    name = f"fusescope-{version}-linux-{platform.machine()}"
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        folder = Path(scratch, name)
        output_of("cmake", "--install", BUILD, "--prefix", folder, "--strip")
        programs = sorted((folder / "bin").iterdir())
        loaded = [file for pattern in LOADED for file in PREFIX.glob(pattern)]
        libraries = {*loaded, *libraries_for(programs + loaded)}
        for library in libraries:
            copy_library(library, folder)
        for program in programs:
            make_relocatable(program, Path(scratch, "rpath.cmake"))
        (folder / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
        copy_licences(libraries, folder / "share/doc/fusescope/third-party")
        archive = Path(shutil.make_archive(str(folder), "gztar", scratch, name))
        print(archive.replace(BUILD / archive.name))


if __name__ == "__main__":
    main()

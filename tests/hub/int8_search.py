"""Searches MiniLM to int8 on some sentences, and holds the result against its published int8 file on others."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

PROGRAM = os.environ.get("FUSESCOPE", Path(__file__).resolve().parents[2] / "build/bin/fusescope")
MINILM = "Xenova/all-MiniLM-L6-v2"
LARGEST = 1.1  # times the published file

Array = np.typing.NDArray[Any]
Inputs = dict[str, Array]


def samples() -> list[Inputs]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()
    sentences = Path(__file__).with_name("sentences.txt").read_text().splitlines()
    rows = [np.array([tokenizer.encode(sentence).ids], np.int64) for sentence in sentences]
    return [{"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids} for ids in rows]


def token_vectors(model: Path, inputs: list[Inputs], exact: bool) -> list[Array]:
    """Unless it is `exact`, ONNX Runtime runs as it does by default, and may saturate on x86 without VNNI."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    if exact:
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return [session.run(None, sample)[0][0].astype(float) for sample in inputs]


def distances(got: list[Array], want: list[Array]) -> Array:
    """One less the cosine between the embeddings of each sentence, which are the means of its tokens' vectors."""
    a, b = (np.array([tokens.mean(axis=0) for tokens in each]) for each in (got, want))
    return np.asarray(1 - (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))


def search(original: Path, inputs: list[Inputs], budget: float, folder: Path, flags: list[str]) -> Path:
    (folder / "samples").mkdir()
    for place, sample in enumerate(inputs):
        np.savez(folder / "samples" / f"{place:02}.npz", allow_pickle=False, **sample)
    found = folder / "model.onnx"
    words = ["precision", original, "--inputs", folder / "samples", "--to", "int8", "--max-error", budget, "-o", found]
    subprocess.run([str(word) for word in (PROGRAM, *words, *flags)], check=True)
    return found


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `fusescope precision`.")
    cli.add_argument("--share", type=float, default=1, help="of the published file's error, as the budget")
    args, flags = cli.parse_known_args()
    original, published = (Path(hf_hub_download(MINILM, f"onnx/{name}.onnx")) for name in ("model", "model_quantized"))
    inputs = samples()
    seen, others = inputs[::2], inputs[1::2]

    pairs = zip(token_vectors(published, seen, exact=True), token_vectors(original, seen, exact=True), strict=True)
    budget = round(args.share * max(np.abs(got - want).max() / np.abs(want).max() for got, want in pairs), 3)
    with tempfile.TemporaryDirectory() as folder:
        found = search(original, seen, budget, Path(folder), flags)
        ours, theirs = found.stat().st_size, published.stat().st_size
        print(f"\nWith --max-error {budget:.3f}: {ours:,} bytes against {theirs:,} ({ours / theirs:.3f}x)")
        holds = ours <= LARGEST * theirs
        want = token_vectors(original, others, exact=True)
        for exact in (True, False):
            near, far = (distances(token_vectors(model, others, exact), want) for model in (found, published))
            print(
                f"1 - cosine on {len(others)} other sentences, {'with exact sums' if exact else 'as it runs here'}: "
                f"mean {near.mean():.2e} against {far.mean():.2e}, worst {near.max():.2e} against {far.max():.2e}; "
                f"closer on {(near < far).sum()}"
            )
            holds = holds and near.mean() < far.mean()
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())

"""Fetches or exports the trained models that check.py runs. Each becomes a folder with model.onnx and inputs.npz."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

Inputs = dict[str, np.typing.NDArray[Any]]
MINILM = "Xenova/all-MiniLM-L6-v2"


def link(repository: str, file: str, model: Path) -> None:
    model.symlink_to(hf_hub_download(repository, file))


def token_ids(count: int, vocabulary: int) -> np.typing.NDArray[np.int64]:
    return np.random.default_rng(0).integers(1, vocabulary, (1, count))


def sentence() -> Inputs:
    ids = token_ids(128, 30000)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def minilm(model: Path) -> Inputs:
    link(MINILM, "onnx/model.onnx", model)
    return sentence()


def minilm_fp16(model: Path) -> Inputs:
    try:
        link(MINILM, "onnx/model_fp16.onnx", model)
    except (EntryNotFoundError, HfHubHTTPError):
        from onnxruntime.transformers.float16 import convert_float_to_float16

        print("The published fp16 file is out of reach, so ONNX Runtime's converter makes one.")
        source = onnx.load(hf_hub_download(MINILM, "onnx/model.onnx"))
        onnx.save(convert_float_to_float16(source, keep_io_types=True), model)
    return sentence()


def minilm_quantized(model: Path) -> Inputs:
    link(MINILM, "onnx/model_quantized.onnx", model)
    return sentence()


def piper(model: Path) -> Inputs:
    link("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", model)
    no_noise = np.array([0, 1, 0], np.float32)
    return {"input": token_ids(60, 100), "input_lengths": np.array([60]), "scales": no_noise}


def kokoro(model: Path) -> Inputs:
    link("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", model)
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    return {"input_ids": token_ids(20, 170), "style": style, "speed": np.ones(1, np.float32)}


def export(
    forward: Callable[..., Any], owner: torch.nn.Module, inputs: Inputs, axes: dict[str, dict[int, str]], to: Path
) -> None:
    module = torch.nn.Module()
    module.model, module.forward = owner, forward
    arguments = tuple(map(torch.from_numpy, inputs.values()))
    with torch.no_grad():
        torch.onnx.export(module.eval(), arguments, to, input_names=list(inputs), dynamic_axes=axes, dynamo=False)


def detr(model: Path) -> Inputs:
    from transformers import DetrForObjectDetection

    network = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    inputs: Inputs = {"pixel_values": np.random.default_rng(0).normal(size=(1, 3, 480, 640)).astype(np.float32)}
    axes = {"pixel_values": {0: "batch", 2: "height", 3: "width"}}
    export(lambda pixels: network(pixels).to_tuple()[:2], network, inputs, axes, model)
    return inputs


def whisper_decoder(model: Path) -> Inputs:
    from transformers import EncoderDecoderCache, WhisperForConditionalGeneration

    network = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    random = np.random.default_rng(0)
    inputs: Inputs = {"input_ids": token_ids(1, 50000)}
    axes = {"input_ids": {0: "batch"}}
    for layer in range(network.config.decoder_layers):
        for part in ("decoder.key", "decoder.value", "encoder.key", "encoder.value"):
            name, is_own = f"past_key_values.{layer}.{part}", part.startswith("decoder")
            inputs[name] = random.normal(size=(1, 6, 24 if is_own else 1500, 64)).astype(np.float32)
            axes[name] = {0: "batch", 2: "past_sequence_length"} if is_own else {0: "batch"}

    def step(ids: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = EncoderDecoderCache([past[first : first + 4] for first in range(0, len(past), 4)])
        encoded = past[2].transpose(1, 2).flatten(2)  # unread, as its keys and values are in the cache
        hidden = network.model.decoder(ids, encoder_hidden_states=encoded, past_key_values=cache)[0]
        present = [tensor for layer in cache.self_attention_cache.layers for tensor in (layer.keys, layer.values)]
        return network.proj_out(hidden), *present

    export(step, network, inputs, axes, model)
    return inputs


MAKERS = {make.__name__: make for make in (minilm, minilm_fp16, minilm_quantized, piper, kokoro, detr, whisper_decoder)}
LOW_PRECISION = ("minilm_fp16", "minilm_quantized")
TOLERANCES = {"minilm_fp16": 1e-2}


def restarts(name: str, graph: onnx.GraphProto) -> list[str]:
    """The tensors after which rounding blows up until ONNX Runtime does not agree with itself.

    They are compared as outputs, and what follows them starts again from ONNX Runtime's values.
    """
    if name == "kokoro":  # the sines of thousands of radians, and the angles of spectral bins that are nearly zero
        return [f"/decoder/decoder/generator/{node}_output_0" for node in ("m_source/l_sin_gen/Resize_1", "STFT")]
    # One value that is a hair from a half rounds the other way, and so moves many in the next layer.
    return [node.input[0] for node in graph.node if node.op_type == "DynamicQuantizeLinear"]


def prepare(name: str, folder: Path) -> Path:
    """The model's folder, made unless it is there."""
    home = folder / name
    if not (home / "inputs.npz").exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / "model.onnx").unlink(missing_ok=True)
        inputs: dict[str, Any] = MAKERS[name](home / "model.onnx")
        np.savez(home / "inputs.npz", **inputs)
    return home

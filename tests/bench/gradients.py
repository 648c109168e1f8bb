"""Compares a training step's gradients with PyTorch's. Needs the packages torch, torchvision and onnx.

gradients.py FUSESCOPE [MODEL] [OPTION...]

MODEL is one of torchvision's, resnet18 by default, with seeded weights. The reference is autograd in float64. The error
of a gradient is the norm of the difference over the norm of the reference. PyTorch's own in float32 stands beside it,
as an activation that is within rounding of zero may fall on either side of a Relu. The options go to `fusescope run`.
"""

import copy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
from torch import Tensor, nn

BATCH = 2
CLASSES = 1000
MOST_ERROR = 1e-2
LOSSES = {"mse": nn.functional.mse_loss, "cross-entropy": nn.functional.cross_entropy}

Results = dict[str, np.ndarray]


def seeded_model(name: str, images: Tensor) -> nn.Module:
    """Its statistics are those of the images, and no two weights are equal, so the exporter merges none."""
    model = torchvision.models.get_model(name).train()
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 1.0
        for weight in model.parameters():
            if weight.dim() == 1:
                weight += 0.05 * torch.randn_like(weight)
        model(images)
    return model.eval()


def by_pytorch(model: nn.Module, images: Tensor, target: Tensor, loss: str, dtype: torch.dtype) -> Results:
    model = copy.deepcopy(model).to(dtype)
    value = LOSSES[loss](model(images.to(dtype)), target.to(dtype) if target.is_floating_point() else target)
    value.backward()
    gradients = {f"{name}_gradient": weight.grad.numpy() for name, weight in model.named_parameters()}
    return {"loss": value.detach().numpy(), **gradients}


def by_fusescope(command: list[str], folder: Path, images: Tensor, target: Tensor) -> Results:
    np.savez(folder / "sample.npz", image=images.numpy(), target=target.numpy())
    flags = ["--inputs", "sample.npz", "--outputs", "out"]
    subprocess.run([*command, *flags], cwd=folder, check=True, capture_output=True)
    tensors = [onnx.load_tensor(str(file)) for file in (folder / "out").glob("output_*.pb")]
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def errors_of(results: Results, reference: Results) -> np.ndarray:
    return np.array([np.linalg.norm(results[name] - want) / np.linalg.norm(want) for name, want in reference.items()])


def main(program: str, name: str = "resnet18", *options: str) -> int:
    torch.manual_seed(0)
    images = torch.randn(BATCH, 3, 224, 224)
    targets = {"mse": torch.randn(BATCH, CLASSES), "cross-entropy": torch.randint(CLASSES, (BATCH,))}
    model = seeded_model(name, images)
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "model.onnx"
        torch.onnx.export(model, (images,), file, input_names=["image"], dynamo=False, do_constant_folding=False)
        for loss, target in targets.items():
            command = [str(Path(program).resolve()), "run", str(file), "--training", "--loss", loss, *options]
            reference = by_pytorch(model, images, target, loss, torch.float64)
            ours = errors_of(by_fusescope(command, file.parent, images, target), reference)
            theirs = errors_of(by_pytorch(model, images, target, loss, torch.float32), reference)
            print(f"{name}, {loss}: the loss and {len(ours) - 1} gradients")
            for label, errors in (("Fusescope", ours), ("PyTorch, float32", theirs)):
                print(f"  {label:18}median {np.median(errors):.1e}, worst {errors.max():.1e}")
            worst = np.max([worst, ours.max()])
    return 0 if worst <= MOST_ERROR else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

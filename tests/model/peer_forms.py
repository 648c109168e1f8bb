"""Has ONNX's own code write y = x * a * b, in each form that a model's file can take, into the folder given."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

A = np.array([[0, 2], [0, 4]], np.float32)
B = np.array([[5, 3], [0, 7]], np.float32)


def without_weights() -> onnx.ModelProto:
    header = '<ir_version: 8, opset_import: ["": 18]>'
    return onnx.parser.parse_model(header + "g (float[2,2] x) => (float[2,2] y) { t = Mul(x, a) y = Mul(t, b) }")


def dense() -> onnx.ModelProto:
    model = without_weights()
    model.graph.initializer.extend([numpy_helper.from_array(A, "a"), numpy_helper.from_array(B, "b")])
    return model


def sparse(places_in_a: list[int]) -> onnx.ModelProto:
    """One is a weight with flat indices, and the other a Constant with an index for each axis."""
    model = without_weights()
    values, indices = numpy_helper.from_array(A[A != 0], "a"), numpy_helper.from_array(np.array(places_in_a))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, A.shape))
    b = helper.make_sparse_tensor(numpy_helper.from_array(B[B != 0]), numpy_helper.from_array(np.argwhere(B)), B.shape)
    model.graph.node.insert(0, helper.make_node("Constant", [], ["b"], sparse_value=b))
    return model


def main(folder: Path) -> None:
    for name in ("model.onnxtxt", "model.textproto", "model.json"):
        onnx.save(dense(), folder / name)
    onnx.save(sparse([1, 3]), folder / "sparse.onnx")
    onnx.save(sparse([1, 4]), folder / "wild_sparse.onnx")
    split = dense()
    external_data_helper.convert_model_to_external_data(split, all_tensors_to_one_file=False, size_threshold=0)
    onnx.save(split, folder / "two_files.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

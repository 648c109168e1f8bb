"""Writes and compares files with ONNX's and NumPy's own code, for files_test.cpp.

peer_files.py write FOLDER
peer_files.py compare A.onnx B.onnx
peer_files.py compare A.npy B.pb
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import TensorProto, helper, numpy_helper

RICH = """
<ir_version: 10, opset_import: ["": 18, "acme": 1], producer_name: "peer", producer_version: "2", model_version: 7,
 domain: "example", doc_string: "About the model", metadata_props: ["labels": "cat,dog"]>
rich (float[batch, ?, 4] x, bool flag, seq(float[2]) list, float[4] bias) => (float[batch, rows, 4] y, string[2] words)
<float[4] bias = {1, 2, 3, 4}, float[1] unused = {5}, string[2] words = {"a", ""}, float[batch, ?, 4] a>
{
  a = Add(x, bias)
  b = acme.Twice<gain = 3.0>(a)
  c, "" = acme.Warp<i = 1, f = 0.5, s = "text", is = [1, 2], fs = [0.25], ss = ["p", "q"]>(b, "", list)
  y = If(flag) <then_branch = t () => (float[batch, ?, 4] p) <float[1] own = {2}> { p = Mul(c, own) },
                else_branch = e () => (float[batch, ?, 4] q) { q = Neg(a) }>
}
<domain: "acme", opset_import: ["": 18]>
Twice <gain> (v) => (w) { k = Constant<value_float: float = @gain>()  w = Mul(v, k) }
"""


def rich_model() -> onnx.ModelProto:
    model = onnx.parser.parse_model(RICH)
    graph, warp = model.graph, model.graph.node[2]
    for message in (graph, graph.input[0], graph.output[0], graph.initializer[0], warp, warp.attribute[0]):
        message.doc_string = f"About {message.name}"
    for owner in (graph, graph.input[0], graph.initializer[0], warp):
        owner.metadata_props.add(key="scope", value="stem")
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    graph.input[0].type.tensor_type.shape.dim[1].dim_value = -1
    large = numpy_helper.from_array(np.arange(1000, dtype=np.float32))
    warp.attribute.extend([helper.make_attribute("tensor", large), helper.make_attribute("tensors", [large])])
    graph.initializer.append(helper.make_tensor("nibbles", TensorProto.INT4, [3], [1, -2, 3]))
    return model


def encodings_model() -> onnx.ModelProto:
    """Each numeric type, both as raw data and in the field for its type."""
    weights = []
    for kind in (*range(1, 8), *range(9, 14), TensorProto.BFLOAT16):
        values = np.arange(1500) % (2 if kind == TensorProto.BOOL else 100)
        array = values.astype(helper.tensor_dtype_to_np_dtype(kind))
        weights += [numpy_helper.from_array(array, f"raw{kind}"), helper.make_tensor(f"f{kind}", kind, [1500], array)]
    return helper.make_model(helper.make_graph([], "g", [], [], weights))


def write_external(folder: Path) -> None:
    text = '<ir_version: 10, opset_import: ["": 18]> g (float[1] x) => (float[100000] y) { y = Add(x, w) }'
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(numpy_helper.from_array(np.arange(100_000, dtype=np.float32), "w"))
    for name in ("external", "escaping"):
        (folder / name).mkdir()
    onnx.save(model, folder / "external/model.onnx", save_as_external_data=True, location="weights.bin")
    model.graph.initializer[0].external_data[0].value = "../external/weights.bin"
    (folder / "escaping/model.onnx").write_bytes(model.SerializeToString())


def write(folder: Path) -> None:
    onnx.save(rich_model(), folder / "rich.onnx")
    onnx.save(encodings_model(), folder / "encodings.onnx")
    write_external(folder)
    pixels = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
    np.save(folder / "plain.npy", pixels)
    np.save(folder / "big_endian.npy", pixels.astype(">i4"))
    np.save(folder / "fortran.npy", np.asfortranarray(pixels.astype(np.float16)))
    np.save(folder / "objects.npy", np.array([{}]))
    np.savez(folder / "stored.npz", pixels=pixels, flag=np.array(True))
    np.savez_compressed(folder / "compressed.npz", pixels=pixels, flag=np.array(True))


def normalize(graph: onnx.GraphProto) -> None:
    """Removes differences that mean nothing: how elements are encoded, and whether an empty domain is stated."""
    for weight in graph.initializer:
        if weight.data_type != TensorProto.STRING:
            weight.raw_data = numpy_helper.from_array(numpy_helper.to_array(weight)).raw_data
            weight.ClearField("float_data")
            weight.ClearField("int32_data")
    for node in graph.node:
        node.domain = node.domain
        for attribute in node.attribute:
            if attribute.HasField("g"):
                normalize(attribute.g)


def compare(first: Path, second: Path) -> None:
    if first.suffix == ".npy":
        np.testing.assert_array_equal(np.load(first), numpy_helper.to_array(onnx.load_tensor(second)), strict=True)
        return
    models = [onnx.load(first), onnx.load(second)]
    for model in models:
        normalize(model.graph)
    np.testing.assert_string_equal(str(models[1]), str(models[0]))


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    if sys.argv[1] == "write":
        write(*paths)
    else:
        compare(*paths)

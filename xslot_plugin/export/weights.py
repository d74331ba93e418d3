"""Brings an ONNX graph's large matrices to 8 bits, and saves its weights beside it."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

_LARGE = 1 << 17  # Weights. A smaller matrix, such as a head's, gains too little for the rounding.
_BLOCK = 128


def save(model: onnx.ModelProto, path: Path) -> None:
    """Saves the weights in a file of their own, of which a table's unused rows are never read."""
    graph = model.graph
    for node in [each for each in graph.node if each.op_type == "Constant"]:
        if len(node.attribute[0].t.raw_data) >= _LARGE:
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
            graph.node.remove(node)
    onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.data")
    path.with_suffix(".data").chmod(path.stat().st_mode)  # It is made for its owner alone.


def quantize(model: onnx.ModelProto) -> None:
    """Scales weights and inputs by block, so that a row's answer does not depend on its batch."""
    graph = model.graph
    weights = {each.name: each for each in graph.initializer}
    for node in graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or len(weight.dims) != 2 or np.prod(weight.dims) < _LARGE:
            continue
        size, count = weight.dims
        columns = np.pad(numpy_helper.to_array(weight).T, ((0, 0), (0, -size % _BLOCK)))
        blocks = columns.reshape(count, -1, _BLOCK)
        scales = np.abs(blocks).max(axis=2, keepdims=True).clip(min=1e-12) / 127
        codes = (np.rint(blocks / scales) + 128).astype(np.uint8)
        names = [f"{node.output[0]}.{part}" for part in ("codes", "scales")]
        graph.initializer.extend(map(numpy_helper.from_array, (codes, scales[..., 0]), names))
        options = {"K": size, "N": count, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        inputs, outputs = [node.input[0], *names], list(node.output)
        node.CopyFrom(
            helper.make_node("MatMulNBits", inputs, outputs, domain="com.microsoft", **options)
        )
    used = {name for node in graph.node for name in node.input}
    for name, weight in weights.items():
        if name not in used and len(weight.dims) == 2 and np.prod(weight.dims) >= _LARGE:
            graph.initializer.remove(weight)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))

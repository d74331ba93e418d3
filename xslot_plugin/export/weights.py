"""Brings an ONNX graph's large matrices to 8 bits, and saves its weights beside it."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from xslot.features.batching import Arrays
from xslot.inference.exported import open_session

_LARGE = 1 << 17  # Weights. A smaller matrix, such as a head's, gains too little for the rounding.
_LEVELS, _ZERO = 127, 128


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


def quantize(model: onnx.ModelProto, example: Arrays) -> None:
    """Scales each input row by itself, so that a row's answer does not depend on its batch.

    Both sides are unsigned, as signed weights can overflow on a CPU without VNNI instructions.
    """
    graph, nodes = model.graph, []
    weights = {each.name: each for each in graph.initializer}
    spreads, rounded = _spreads(model, example), set()
    for node in graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or not _is_large_matrix(weight):
            nodes.append(node)
            continue
        (rows, _), (output,) = node.input, node.output
        if rows not in rounded:  # Attention's three products share their input.
            rounded.add(given := rows)
            if rows in spreads:
                graph.initializer.append(numpy_helper.from_array(1 / spreads[rows], f"{rows}.even"))
                nodes.append(_node("Mul", [rows, f"{rows}.even"], given := f"{rows}.evened"))
            nodes += _rounding(given, rows)
        matrix = (numpy_helper.to_array(weight).T * spreads.get(rows, np.float32(1))).T
        scales = np.abs(matrix).max(axis=0).clip(min=1e-12) / _LEVELS
        codes = (np.rint(matrix / scales) + _ZERO).astype(np.uint8)
        names = [f"{output}.codes", f"{output}.scales"]
        graph.initializer.extend(map(numpy_helper.from_array, (codes, scales), names, strict=True))
        inputs = [
            f"{rows}.rounded",
            names[0],
            "rounding.step",
            names[1],
            "rounding.zero",
            "rounding.zero",
        ]
        nodes += [
            _node("MatMulIntegerToFloat", inputs, f"{output}.unscaled", domain="com.microsoft"),
            _node("Mul", [f"{output}.unscaled", f"{rows}.scale"], output),
        ]
    constants = {
        "rounding.step": np.float32(1 / _LEVELS),
        "rounding.zero": np.uint8(_ZERO),
        "rounding.tiny": np.float32(1e-12),
    }
    graph.initializer.extend(numpy_helper.from_array(np.array(v), k) for k, v in constants.items())
    del graph.node[:]
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    for name, weight in weights.items():
        if name not in used and _is_large_matrix(weight):
            graph.initializer.remove(weight)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _is_large_matrix(weight: onnx.TensorProto) -> bool:
    return len(weight.dims) == 2 and math.prod(weight.dims) >= _LARGE


def _spreads(model: onnx.ModelProto, example: Arrays) -> Arrays:
    """Gives the factors to move from each layer norm's outputs into the weights that read them.

    The same few outputs are always far larger than the rest, and would leave those few bits.
    """
    graph = model.graph
    names = [node.output[0] for node in graph.node if node.op_type == "LayerNormalization"]
    if not names:
        return {}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(model.SerializeToString())
    del graph.output[-len(names) :]
    found = session.run(names, {each.name: example[each.name] for each in session.get_inputs()})
    sizes = (np.abs(each).reshape(-1, each.shape[-1]).max(axis=0) for each in found)
    return {name: (size + size.mean()) ** 0.7 for name, size in zip(names, sizes, strict=True)}


def _rounding(given: str, rows: str) -> list[onnx.NodeProto]:
    """Gives the nodes that turn `given` into `rows.rounded` and `rows.scale`."""
    return [
        _node("Abs", [given], f"{rows}.sizes"),
        _node("ReduceMax", [f"{rows}.sizes"], f"{rows}.largest", axes=[-1]),
        _node("Add", [f"{rows}.largest", "rounding.tiny"], f"{rows}.scale"),
        _node("Div", [given, f"{rows}.scale"], f"{rows}.scaled"),
        _node(
            "QuantizeLinear",
            [f"{rows}.scaled", "rounding.step", "rounding.zero"],
            f"{rows}.rounded",
        ),
    ]


def _node(kind: str, inputs: list[str], output: str, **options: Any) -> onnx.NodeProto:
    return helper.make_node(kind, inputs, [output], **options)

"""ONNX files as people build them: small linear networks, with each convention that their outputs may have."""

import numpy as np
import onnx
from onnx import TensorProto, helper

PAWNS = [1, 3, 3, 5, 9, 0]


def handmade(nodes, constants=(), shape=("n", 77, 8, 8), outputs=("y",)):
    """A file whose nodes lead from `x` to the outputs."""
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [onnx.numpy_helper.from_array(array, name) for name, array in dict(constants).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def linear_network(policy="Identity", value="Tanh", is_whites=False):
    """Its logits are fixed, and its value is tanh(pawns ahead / 5), however its last operators spell that."""
    material = np.zeros((77, 64), np.float32)
    material[:12] = np.outer(PAWNS, [0.2, -0.2]).reshape(12, 1)
    turn = np.zeros((77, 64), np.float32)
    turn[12, 0] = 2 * (not is_whites)
    constants = {
        "logits": np.random.default_rng(0).normal(size=(1, 4096)).astype(np.float32),
        "material": material.reshape(-1, 1),
        "turn": turn.reshape(-1, 1),
    }
    numbers = {
        "zero": 0,
        "half": 0.5,
        "one": 1,
        "two": 2,
        "many": 500,
        "little": 0.03,
        "side": 1 if is_whites else -1,
    }
    constants |= {name: np.array(number, np.float32) for name, number in numbers.items()}
    steps = [
        ("Flatten", "x", "flat"),
        ("MatMul", "flat material", "whites"),
        ("MatMul", "flat turn", "turned"),
        ("Add", "turned side", "sign"),
        ("Mul", "whites sign", "lead"),
        ("Mul", "lead zero", "zeros"),
        ("Add", "zeros logits", "all"),
        (policy, "all", "p"),
    ]
    steps += {
        None: [],
        "Tanh": [("Tanh", "lead", "v")],
        "Sigmoid": [("Mul", "lead two", "doubled"), ("Sigmoid", "doubled", "v")],
        "Shifted": [
            ("Tanh", "lead", "signed"),
            ("Add", "signed one", "shifted"),
            ("Mul", "shifted half", "v"),
        ],
        "Centipawns": [("Mul", "lead many", "v")],
        "Constant": [("Add", "zeros little", "v")],
    }[value]
    nodes = [helper.make_node(operator, inputs.split(), [output]) for operator, inputs, output in steps]
    used = {name: array for name, array in constants.items() if any(name in node.input for node in nodes)}
    return handmade(nodes, used, outputs=["p", "v"][: 1 + bool(value)]).SerializeToString()


def endless_network():
    """It takes many minutes for one position."""
    nodes = [
        helper.make_node("ReduceSum", ["x"], ["sum"], keepdims=0),
        helper.make_node("Expand", ["sum", "size"], ["m0"]),
        *(helper.make_node("MatMul", [f"m{i}", "m0"], [f"m{i + 1}"]) for i in range(500)),
        helper.make_node("ReduceSum", ["m500"], ["y"]),
    ]
    return handmade(nodes, {"size": np.array([3000, 3000])}).SerializeToString()

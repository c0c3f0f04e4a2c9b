"""Builds ONNX graphs from the weights of transformers' models.

All the supported towers share one kind of layer, so writing it out with ONNX Runtime's fused
operators is short. It is also far quicker than tracing, and works with any version of torch.
Graphs take one input at a time, and activations have the shape (1, tokens, channels).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from hideseek.errors import UserError
from hideseek.models.pretrained import RESNET_MEAN, RESNET_STD, DualEncoder, TorchBackbone

MICROSOFT = "com.microsoft"  # The domain of ONNX Runtime's own operators.
ACTIVATIONS = {
    "quick_gelu": ("QuickGelu", MICROSOFT),
    "gelu_pytorch_tanh": ("FastGelu", MICROSOFT),
    "gelu": ("Gelu", ""),
    "relu": ("Relu", ""),
}
ALIGNMENT = 64  # Of each array in the file of weights, in bytes.
ROTATED_CHANNELS = 32
# Not 127: without VNNI, the fast instructions add two products in 16 bits, which would overflow.
MAX_WEIGHT = 80
TEXT_BLOCK = 128  # Channels that share a scale in the text encoder.


class Graph:
    """Collects nodes. Values are referred to by name, and the graph's input is "input"."""

    def __init__(self, input_type: int, input_shape: Sequence[int | str]) -> None:
        self._input = helper.make_tensor_value_info("input", input_type, input_shape)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, np.ndarray] = {}

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node and returns its output. An input that is not a name becomes a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def linear(self, values: str, *layers: torch.nn.Linear) -> str:
        """Applies the layers in fp32, and concatenates their outputs."""
        weight, bias = _joined(layers)
        return self.op("Add", self.op("MatMul", values, weight.T), bias)

    def layer_norm(self, values: str, norm: torch.nn.LayerNorm) -> str:
        return self.op("LayerNormalization", values, norm.weight, norm.bias, epsilon=norm.eps)

    def activation(self, values: str, name: str) -> str:
        if name not in ACTIVATIONS:
            raise UserError(f"The model's activation, {name}, is not supported. Choose another.")
        operator, domain = ACTIVATIONS[name]
        return self.op(operator, values, domain=domain)

    def unit_length(self, values: str) -> str:
        return self.op("LpNormalization", values, axis=-1, p=2)

    def part(self, values: str, start: int, stop: int, axis: int) -> str:
        return self.op("Slice", values, [start], [stop], [axis])

    def save(self, path: Path, *outputs: str) -> None:
        """Writes the weights to a file of their own, which ONNX Runtime maps into memory."""
        with path.with_suffix(".weights").open("wb") as weights:
            constants = [_stored(name, array, weights) for name, array in self._constants.items()]
        results = [helper.make_tensor_value_info(one, TensorProto.FLOAT, None) for one in outputs]
        graph = helper.make_graph(self._nodes, path.stem, [self._input], results, constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(MICROSOFT, 1)]
        onnx.save(helper.make_model(graph, ir_version=10, opset_imports=versions), path)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value, np.float32 if isinstance(value, float) else None)
        return name


def _stored(name: str, array: np.ndarray, weights: BinaryIO) -> TensorProto:
    """Appends a large array to the file. onnx's own way would hold several copies in memory."""
    if array.nbytes < 1024:  # Shapes and axes must be in the graph itself.
        return numpy_helper.from_array(array, name)
    weights.write(bytes(-weights.tell() % ALIGNMENT))
    place = {"location": Path(weights.name).name, "offset": weights.tell(), "length": array.nbytes}
    weights.write(np.ascontiguousarray(array).data)
    return TensorProto(
        name=name,
        dims=array.shape,
        data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
        data_location=TensorProto.EXTERNAL,
        external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
    )


def write_vision_graph(
    model: DualEncoder, input_peaks: Mapping[torch.nn.Module, torch.Tensor], path: Path
) -> None:
    """Writes `model.forward`. The linear layers that have input peaks run in int8."""
    tower, config = model.towers.vision_model, model.model.config
    graph = Graph(TensorProto.UINT8, [1, model.side, model.side, 3])

    def linear(values: str, *layers: torch.nn.Linear) -> str:
        if layers[0] in input_peaks:
            return _int8_linear(graph, values, *_joined(layers), input_peaks[layers[0]])
        return graph.linear(values, *layers)

    values = _patch_embeddings(graph, model)
    if config.model_type != "siglip":
        first_norm = tower.pre_layrnorm if config.model_type == "clip" else tower.pre_layernorm
        values = graph.layer_norm(values, first_norm)
    values = _encoder(graph, values, tower.encoder, config.vision_config, linear, is_causal=False)
    values = graph.layer_norm(values, tower.post_layernorm)
    if config.model_type == "siglip":
        pooled = _attention_pooling(graph, values, tower.head, config.vision_config)
    elif config.model_type == "clip":
        pooled = graph.linear(graph.part(values, 0, 1, axis=1), model.model.visual_projection)
    else:
        graph.save(path, *_detection_heads(graph, values, model.model))
        return
    graph.save(path, graph.unit_length(graph.op("Reshape", pooled, [1, -1])))


def write_text_graph(model: DualEncoder, path: Path) -> None:
    """Writes a graph that turns (1, tokens) ids into a (1, dimensions) unit vector."""
    tower, config = model.towers.text_model, model.model.config
    is_causal = config.model_type != "siglip"
    graph = Graph(TensorProto.INT64, [1, "tokens"])
    # Only the rows in use are read from this table, which has 400 MB in SigLIP 2.
    tokens = graph.op("Gather", tower.embeddings.token_embedding.weight.half(), "input")
    length = graph.op("Shape", "input", start=1)
    positions = graph.op("Slice", tower.embeddings.position_embedding.weight, [0], length)
    values = graph.op("Add", graph.op("Cast", tokens, to=TensorProto.FLOAT), positions)

    def linear(values: str, *layers: torch.nn.Linear) -> str:
        return _blockwise_linear(graph, values, *_joined(layers))

    values = _encoder(graph, values, tower.encoder, config.text_config, linear, is_causal)
    # CLIP and OWL read the end-of-text token, which has the highest id. SigLIP reads the last.
    position = graph.op("ArgMax", "input", axis=1, keepdims=0) if is_causal else [-1]
    pooled = graph.layer_norm(graph.op("Gather", values, position, axis=1), tower.final_layer_norm)
    pooled = graph.linear(pooled, model.towers.text_projection if is_causal else tower.head)
    graph.save(path, graph.unit_length(graph.op("Reshape", pooled, [1, -1])))


def write_backbone_graph(model: TorchBackbone, path: Path) -> None:
    """Writes `model.forward` in fp32, for a picture of any size."""
    graph = Graph(TensorProto.UINT8, [1, "height", "width", 3])

    def convolve(values: str, layer: Any) -> str:
        if isinstance(layer, torch.nn.Identity):
            return values
        fused = torch.nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
        shape = {"strides": fused.stride, "pads": fused.padding * 2}
        return activate(graph.op("Conv", values, fused.weight, fused.bias, **shape), layer)

    def activate(values: str, layer: Any) -> str:
        activation = getattr(layer, "activation", torch.nn.Identity())
        if isinstance(activation, torch.nn.Identity):
            return values
        return graph.activation(values, type(activation).__name__.lower())

    values = graph.op("Transpose", "input", perm=[0, 3, 1, 2])
    values = graph.op("Cast", values, to=TensorProto.FLOAT)
    values = graph.op("Div", graph.op("Sub", values, RESNET_MEAN), RESNET_STD)
    values = convolve(values, model.stem.embedder)
    values = graph.op("MaxPool", values, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    outputs = []
    for stage, pooling in zip(model.stages, model.poolings, strict=True):
        for block in stage.layers:
            shortcut = convolve(values, block.shortcut)
            for layer in block.layer:
                values = convolve(values, layer)
            values = activate(graph.op("Add", values, shortcut), block)
        window = [pooling, pooling]
        pooled = graph.op("AveragePool", values, kernel_shape=window, strides=window)
        outputs.append(graph.op("Transpose", pooled, perm=[0, 2, 3, 1]))
    graph.save(path, *outputs)


def _patch_embeddings(graph: Graph, model: DualEncoder) -> str:
    """Applies the patches' convolution as one matrix product, with the normalisation folded in."""
    embeddings = model.towers.vision_model.embeddings
    convolution, positions = embeddings.patch_embedding, embeddings.position_embedding.weight
    size, count = convolution.stride[0], math.isqrt(len(positions))
    weight = convolution.weight.permute(0, 2, 3, 1) / model.std
    bias = -(weight * model.mean).sum(dim=(1, 2, 3))
    if convolution.bias is not None:
        bias += convolution.bias
    pixels = graph.op("Slice", "input", [0, 0], [count * size] * 2, [1, 2])
    patches = graph.op("Reshape", pixels, [count, size, count, size * 3])
    patches = graph.op("Transpose", patches, perm=[0, 2, 1, 3])
    patches = graph.op("Reshape", patches, [1, count**2, -1])
    values = graph.op("Cast", patches, to=TensorProto.FLOAT)
    values = graph.op("Add", graph.op("MatMul", values, weight.flatten(1).T), bias)
    if hasattr(embeddings, "class_embedding"):
        values = graph.op("Concat", embeddings.class_embedding[None, None], values, axis=1)
    return graph.op("Add", values, positions)


def _encoder(
    graph: Graph,
    values: str,
    encoder: Any,
    config: Any,
    linear: Callable[..., str],
    is_causal: bool,
) -> str:
    width = config.hidden_size
    for layer in encoder.layers:
        attention, normed = layer.self_attn, graph.layer_norm(values, layer.layer_norm1)
        joined = linear(normed, attention.q_proj, attention.k_proj, attention.v_proj)
        attended = graph.op(
            "MultiHeadAttention",
            *(graph.part(joined, one * width, (one + 1) * width, axis=2) for one in range(3)),
            num_heads=config.num_attention_heads,
            unidirectional=int(is_causal),
            domain=MICROSOFT,
        )
        values = graph.op("Add", values, linear(attended, attention.out_proj))
        values = _feed_forward(graph, values, layer.layer_norm2, layer.mlp, config, linear)
    return values


def _feed_forward(
    graph: Graph, values: str, norm: Any, mlp: Any, config: Any, linear: Callable[..., str]
) -> str:
    hidden = graph.activation(linear(graph.layer_norm(values, norm), mlp.fc1), config.hidden_act)
    return graph.op("Add", values, linear(hidden, mlp.fc2))


def _attention_pooling(graph: Graph, values: str, head: Any, config: Any) -> str:
    """Computes SigLIP's head. Its query is constant, so the keys are never formed."""
    heads, attention = config.num_attention_heads, head.attention
    to_query, to_key, to_value = attention.in_proj_weight.unflatten(0, (3, heads, -1))
    query_bias, _, value_bias = attention.in_proj_bias.unflatten(0, (3, heads, -1))
    query = (to_query @ head.probe[0, 0] + query_bias) / math.sqrt(attention.head_dim)
    scores = graph.op("MatMul", values, torch.einsum("hd,hdc->ch", query, to_key))
    weights = graph.op("Softmax", graph.op("Transpose", scores, perm=[0, 2, 1]))
    means = graph.op("Reshape", graph.op("MatMul", weights, values), [heads, 1, -1])
    attended = graph.op("Reshape", graph.op("MatMul", means, to_value.mT), [1, 1, -1])
    pooled = graph.linear(graph.op("Add", attended, value_bias.flatten()), attention.out_proj)
    return _feed_forward(graph, pooled, head.layernorm, head.mlp, config, graph.linear)


def _detection_heads(graph: Graph, values: str, model: Any) -> tuple[str, str]:
    class_token = graph.part(values, 0, 1, axis=1)
    patches = graph.part(values, 1, 1 + len(model.box_bias), axis=1)
    patches = graph.layer_norm(graph.op("Mul", patches, class_token), model.layer_norm)

    head = model.class_head
    directions = graph.unit_length(graph.linear(patches, head.dense0))
    scale = graph.op("Add", graph.op("Elu", graph.linear(patches, head.logit_scale)), 1.0)
    embeddings = graph.op("Concat", directions, graph.linear(patches, head.logit_shift), axis=2)

    boxes = patches
    for layer in (model.box_head.dense0, model.box_head.dense1):
        boxes = graph.activation(graph.linear(boxes, layer), "gelu")
    boxes = graph.op("Add", graph.linear(boxes, model.box_head.dense2), model.box_bias)
    return graph.op("Mul", embeddings, scale), graph.op("Sigmoid", boxes)


def _int8_linear(
    graph: Graph, values: str, weight: torch.Tensor, bias: torch.Tensor, input_peaks: torch.Tensor
) -> str:
    """Applies a linear layer with one int8 scale for all of its input.

    A few channels of these models are far larger than the rest, so plain quantisation moves the
    outputs by 20 to 40% of the differences between pictures. Large channels are therefore scaled
    down in the activations and up in the weights (SmoothQuant), and both are multiplied by a
    Hadamard matrix, which spreads what remains over many channels.
    """
    width = weight.shape[1]
    block = math.gcd(width, ROTATED_CHANNELS)
    rotation = torch.tensor(hadamard(block) / math.sqrt(block)).float()
    smoothing = input_peaks.clamp(min=input_peaks.median()).clamp(min=1e-6).sqrt()
    weight = ((weight * smoothing).reshape(-1, block) @ rotation).reshape(-1, width)
    step = weight.abs().amax(dim=1).clamp(min=1e-12) / MAX_WEIGHT
    rounded = (weight.T / step).round().to(torch.int8)

    values = graph.op("Reshape", graph.op("Mul", values, 1 / smoothing), [-1, block])
    values = graph.op("Reshape", graph.op("MatMul", values, rotation), [1, -1, width])
    return graph.op("DynamicQuantizeMatMul", values, rounded, step, "", bias, domain=MICROSOFT)


def _blockwise_linear(graph: Graph, values: str, weight: torch.Tensor, bias: torch.Tensor) -> str:
    """Applies a linear layer with an int8 scale for each token and block of channels.

    That is slower than `_int8_linear` on many tokens, but accurate without calibration.
    """
    outputs, width = weight.shape
    blocks = torch.nn.functional.pad(weight, (0, -width % TEXT_BLOCK)).unflatten(
        1, (-1, TEXT_BLOCK)
    )
    step = blocks.abs().amax(dim=2).clamp(min=1e-12) / 127
    rounded = ((blocks / step[..., None]).round() + 128).to(torch.uint8)
    layout = {"K": width, "N": outputs, "bits": 8, "block_size": TEXT_BLOCK}
    product = graph.op(
        "MatMulNBits", values, rounded, step, accuracy_level=4, domain=MICROSOFT, **layout
    )
    return graph.op("Add", product, bias)


def _joined(layers: Sequence[torch.nn.Linear]) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns the (outputs, inputs) weight and the bias of layers that share their input."""
    biases = [torch.zeros(len(one.weight)) if one.bias is None else one.bias for one in layers]
    return torch.cat([one.weight for one in layers]), torch.cat(biases)

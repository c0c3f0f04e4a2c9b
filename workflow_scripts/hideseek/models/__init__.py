"""Pretrained models. `runtime` is the interface; only conversion and the GPU path import torch.

`specs` identifies a model, and has `converting` write its ONNX `graphs` once. `cpu` runs those, and
`gpu` runs the torch modules of `pretrained`. `precision` checks int8 or fp16 against fp32.
"""

"""Pretrained models. `runtime` is the interface; only conversion and the GPU path import torch.

`specs` identifies a model. On its first use, `converting` loads it with `pretrained` and writes
ONNX `graphs`. `cpu` runs those graphs, and `gpu` runs the torch modules. `devices` chooses between
the two, and `precision` checks int8 or fp16 against fp32. `text` encodes sentences, and
`vocabulary` standardises their logits.
"""

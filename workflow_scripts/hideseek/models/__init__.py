"""Pretrained models. `runtime` is the interface; only conversion and the GPU path import torch."""

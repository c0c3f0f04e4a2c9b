"""Pretrained models: their adapters, export, quantisation and runtimes."""

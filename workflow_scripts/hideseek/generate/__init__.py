"""Generates seeded data with answers, for `hideseek generate`, the demo, tests and benchmarks.

`spyc` writes a data set from `missions` (the table) and `scenes` (the pictures, made of `figures`).
`creatures` writes damaged silhouettes. Both draw with the emoji in `art`.
"""

"""Reads and writes files.

Input: `downloads` fetches the official data, and `sources` lists a folder or a zip. `text`,
`tables` and `numbers` parse its tables, and `names` normalises ids. `pixels` decodes pictures,
and `pictures` delays that until a cache misses.

Output: `files` writes atomically, and `outputs` protects the user's files. `arrays` stores nested
arrays, and `cache` keeps arrays under the hashes of `digests`. `terminal` prints messages and
progress, and `parallel` maps work over threads.
"""

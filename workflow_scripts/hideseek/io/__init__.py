"""Reads and writes files.

Input: `sources` lists a folder or a zip, `tables` and `pixels` decode its files, and `downloads`
fetches the official data. Output: `files` writes atomically, `outputs` protects the user's files,
and `cache` stores arrays under the hashes of `digests`.
"""

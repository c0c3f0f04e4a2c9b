"""Reads and writes folders and zips, tables, pictures, the cache and downloads."""

"""Reading and writing files: folders and zips, tables, pictures, the cache and downloads."""

"""Makes the pages on which results are checked by eye, and reads the verdicts that come back.

`spyc/` and `locate/` each have one page. They share everything else, `parts/` included.
"""

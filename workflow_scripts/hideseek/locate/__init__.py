"""Finds things in any pictures, from words or examples: `hideseek find` and the target `locate`.

`command` and `api` take the arguments, and `inputs` reads them. In the workflow, `index` lists the
pictures. `searcher` runs the search loop for each character. Boxes come from the detector
(`description`, `proposals`) and from sprites (`templates`, `pasting`). `ranker` gives each box a
probability, and `policy` decides what to run next. `outputs`, `drawing` and `folder` write the
results. docs/own-cast.md describes the method.
"""

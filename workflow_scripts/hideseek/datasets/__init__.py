"""Reads data sets: infers each file's and column's role, and parses the values.

`dataset` and `columns` find the roles, `ids` matches rows and pictures, and `values` parses labels
and features. `form` derives the submission's layout, and `scoring` reads the true answers. `frames`
converts a Python user's data frame for the estimators.

An *item* is one mission or image to answer. A *key* is an id with its spelling normalised. A
*naming* lists all the items in order, by id or by file name.
"""

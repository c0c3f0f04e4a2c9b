"""The one reader of data sets: which file and column is which, and the form of the submission."""

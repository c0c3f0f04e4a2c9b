"""`hideseek check`: validates anyone's submission against the data, and scores it.

`tasks` reads the expected ids, labels and picture sizes, `submission` compares a file with them,
and `command` prints the faults and writes the marks.
"""

"""Makes a page of results and plots for each problem.

`spyc` and `creatures` prepare the values for the templates of their names, and `stages` reads the
jobs' times.
"""

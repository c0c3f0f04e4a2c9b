"""Makes the HTML pages, which work offline.

`report` shows a problem's results and plots. `review` lets the user correct answers by eye, and
applies the corrections. `writing` renders the templates of both.
"""

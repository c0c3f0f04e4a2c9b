"""Makes the pages on which results are checked by eye, and reads the verdicts that come back.

Spy-C and `locate` each have a module, a template and a script of their name. The other files
serve both pages.
"""

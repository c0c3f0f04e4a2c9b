"""`python -m hideseek`, for where the `hideseek` command is not on the path."""

from hideseek.cli import main

main()

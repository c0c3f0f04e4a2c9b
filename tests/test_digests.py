"""What the digest of code covers, and what it ignores."""

import io
import subprocess
import sys
import tokenize
from pathlib import Path

from hideseek.io import digests
from running import ROOT

CODE = '''"""A module."""
import re
def pattern(text):
    """A function."""
    return re.compile("# a" + text)
'''


def test_comments_and_docstrings_are_ignored_but_strings_are_not():
    reworded = CODE.replace("A ", "Another's #1 ").replace("\ndef", "\n\n# It's new.\ndef")
    reworded = reworded.replace("(text):", '(text):  # Say "why".')
    assert digests.without_prose(reworded) == digests.without_prose(CODE)
    assert digests.without_prose(CODE.replace("# a", "# b")) != digests.without_prose(CODE)


def tokens(code):
    """Returns the names, numbers, operators and strings that Python's own tokenizer finds."""
    found = tokenize.generate_tokens(io.StringIO(code + "\n").readline)
    return [token for token in found if token.string.strip() and token.type != tokenize.COMMENT]


def test_nothing_but_prose_is_removed_from_any_of_our_files():
    for file in ROOT.glob("workflow_scripts/**/*.py"):
        code = file.read_text(encoding="utf-8")
        kept = [token.string for token in tokens(digests.without_prose(code))]
        assert kept == [token.string for token in tokens(code) if not is_docstring(token)], file


def is_docstring(token):
    return token.string.startswith('"""') and token.line.strip() == token.string


def test_a_scripts_digest_covers_all_that_python_imports_and_the_templates():
    script = ROOT / "workflow_scripts/spyc/spyc_review_page.py"
    imports = script.read_text().partition("\nsnakemake: ")[0]
    listing = "import sys\nfor m in list(sys.modules.values()): print(vars(m).get('__file__'))"
    output = subprocess.check_output([sys.executable, "-c", f"{imports}\n{listing}"], text=True)
    imported = {
        file
        for file in map(Path, output.splitlines())
        if digests.PACKAGE in file.parents and file.name != "__init__.py"
        if not digests.PLUMBING.fullmatch(file.relative_to(digests.PACKAGE).as_posix())
    }

    covered = digests.used_files(script)
    assert len(imported) > 10
    assert imported | {*digests.PACKAGE.glob("pages/**/*.js")} <= covered
    assert digests.PACKAGE / "cli.py" not in covered

import logging
import os
import shutil
import socket
import sys
from functools import cache

import pytest
from hypothesis import settings

from browsing import WIDE
from installation import Installation, call
from running import ROOT

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach a data host. Both clients are pointed at a port of ours that never listens.
CLOSED_PORT = socket.socket()
CLOSED_PORT.bind(("127.0.0.1", 0))
NOWHERE = f"http://127.0.0.1:{CLOSED_PORT.getsockname()[1]}"
# In a variable, because parallel workers inherit an HF_ENDPOINT that is already changed.
os.environ.setdefault("MODEL_HUB_ENDPOINT", os.getenv("HF_ENDPOINT", "https://huggingface.co"))
os.environ["KAGGLE_API_ENDPOINT"] = os.environ["HF_ENDPOINT"] = NOWHERE
# Otherwise each of some hundred jobs would compile the library again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def nowhere():
    return NOWHERE


@pytest.fixture(autouse=True)
def model_hub(request, monkeypatch):
    """Only for real models. Spy-C's pictures stay out of reach, since its tables come first."""
    if request.node.get_closest_marker("pretrained"):
        monkeypatch.setenv("HF_ENDPOINT", os.environ["MODEL_HUB_ENDPOINT"])


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives a tiny model's folder by its kind. Conversions stay out of the user's cache."""
    from tiny_models import converted, save_tiny_model

    folder = tmp_path_factory.mktemp("models")
    # Parallel workers share their conversions, as a user's runs do.
    is_worker = "PYTEST_XDIST_WORKER" in os.environ
    shared = tmp_path_factory.getbasetemp().parent if is_worker else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared / "user cache"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield cache(
            lambda kind, seed=0: converted(
                save_tiny_model(kind, folder / f"{kind}{seed}", seed), kind
            )
        )


@pytest.fixture(scope="session")
def models(tiny_model):
    """Settings for `find` and `locate`."""
    kinds = {"detector": "owlvit", "classifier": "clip", "backbone": "resnet"}
    return {role: tiny_model(kind) for role, kind in kinds.items()} | {"precision": "fp32"}


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def installed(tmp_path_factory, wheel):
    installation = Installation(tmp_path_factory.mktemp("environment"))
    installation.install(f"{wheel}[cluster]")
    return installation


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser, request):
    """Gives a page that is offline. A script's error, an alert or a web request fails the test."""
    faults = []
    device = getattr(request, "param", {"viewport": WIDE})
    with browser.new_context(offline=True, **device) as context:
        context.set_default_timeout(10_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert not faults
    assert not [url for url in requests if not url.startswith(("file:", "data:", "blob:"))]


@pytest.fixture(autouse=True)
def own_logger(monkeypatch):
    """Undoes a test's changes to our logger, which would hide later messages from caplog."""
    logger = logging.getLogger("hideseek")
    monkeypatch.setattr(logger, "propagate", logger.propagate)
    monkeypatch.setattr(logger, "handlers", [*logger.handlers])
    level = logger.level
    yield
    logger.setLevel(level)

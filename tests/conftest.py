import os
import shutil
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Every test runs the kernels with bounds checks. Numba's cache does not tell the two builds apart.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba")
# Idle threads of BLAS and PyTorch spin, which takes the cores from the other test processes.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.register_profile("fuzz", database=None, deadline=None, max_examples=10_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

ARCHIVES = ("review_polarity.tar.gz", "review_polarity_rationales.zip", "convote_v1.1.tar.gz")


def pytest_runtest_setup(item):
    from helpers import has_network_namespace

    folder = os.environ.get("SVMSLE_DATA")
    if item.get_closest_marker("corpora") and not (folder and all(Path(folder, name).exists() for name in ARCHIVES)):
        pytest.skip("SVMSLE_DATA does not name a folder with the archives")
    if item.get_closest_marker("network_namespace") and not has_network_namespace():
        pytest.skip("no network namespace can be made here")


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Compile first, so that no test's output has the note about compiling."""
    for module in "engine.training.loop", "features.text", "formats.original.data", "formats.original.data_writer":
        import_module(f"svmsle.{module}")


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run `svmsle` in this process, in an empty folder."""
    from helpers import Result

    from svmsle.cli.main import run

    monkeypatch.chdir(tmp_path)

    def call(*arguments, ok=True):
        capfd.readouterr()
        result = Result(run([str(argument) for argument in arguments]), *capfd.readouterr())
        if ok:
            assert result.status == 0, result.err
        else:
            assert result.status != 0
            assert result.err.count("\n") == 1, result.err
        return result

    return call


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    from helpers import SAMPLE

    from svmsle.cli.main import run

    path = tmp_path_factory.mktemp("model") / "model.npz"
    assert run(["train", str(SAMPLE / "reviews.csv"), str(path), "-v", "0"]) == 0
    return path


@pytest.fixture
def vector_cache(tmp_path, monkeypatch):
    """The folder of an empty cache, with encoders on the processor."""
    monkeypatch.setenv("SVMSLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SVMSLE_DEVICE", "cpu")
    monkeypatch.delenv("SVMSLE_CACHE_MB", raising=False)
    return tmp_path / "cache" / "vectors"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small encoder."""
    import tiny_encoder

    return tiny_encoder.build(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def copy(tiny, tmp_path):
    """One that a test may change."""
    return shutil.copytree(tiny, tmp_path / "copy")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a page's file, which must report no error, break no policy and ask for nothing."""
    problems, contexts = [], []

    def open_page(path, view="", **options):
        address = Path(path).resolve().as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: None if request.url == address else problems.append(request.url))
        page.goto(address + view)
        return page

    open_page.problems = problems
    yield open_page
    for context in contexts:
        context.close()
    assert problems == []

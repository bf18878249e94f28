import gc
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "quick",
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@contextmanager
def interrupted():
    """Press Ctrl-C a moment into the block, which must then stop soon."""
    if sys.platform == "win32":
        pytest.skip("needs interval timers")
    before, start = signal.signal(signal.SIGVTALRM, signal.default_int_handler), time.process_time()
    # Python would discard an exception that arose in a collection's callback or finalizer.
    gc.disable()
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()
    assert time.process_time() - start < 2


def shared_folder(name):
    folder = Path(os.environ.get("PCFGRS_DATA", ROOT.parent / "shared")).resolve() / name
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("PCFGRS_REQUIRE_DATA") else pytest.skip
        stop(f"{folder} is missing; set PCFGRS_DATA (see docs/contributing.md)")
    return folder


@pytest.fixture(scope="session")
def data():
    return shared_folder("data")


@pytest.fixture(scope="session")
def reference():
    return shared_folder("reference")


@pytest.fixture
def cli(tmp_path):
    """Run `pcfgrs ARGS` in a process of its own, inside tmp_path, and check its exit status."""

    def run(*args, stdin="", status=0):
        done = subprocess.run(
            [sys.executable, "-m", "pcfgrs", *map(str, args)],
            input=stdin.encode(),
            capture_output=True,
            cwd=tmp_path,
            timeout=300,
        )
        # Text mode would change the line ends in both directions on Windows.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode().replace("\r\n", "\n")
        assert "Traceback" not in done.stderr and "panicked" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run

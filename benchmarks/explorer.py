"""The explorer's page for a 12-block transformer: its size, and the times to make and open it.

Run `python benchmarks/explorer.py`. It needs Chromium and its driver, and fails past a limit.
"""

import sys
import tempfile
import time
from pathlib import Path

from minitf import viz

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "viz" / "page"))
from browsers import chromium
from explored import transformer

LIMITS = {"MB": 10, "s to make": 20, "s to open": 2}
UNTIL_PAINTED = (
    "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)


def main() -> int:
    """Print the figures for a picture and for a trace."""
    loss, tokens = transformer(blocks=12, width=128, length=64, batch=4)
    within_limits = True
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for call in (viz.backprop, viz.trace):
            path, started = Path(folder, f"{call.__name__}.html"), time.perf_counter()
            call(loss, tokens).save(path)
            made = time.perf_counter() - started
            browser.open(path.as_uri())
            opened = browser.ask(UNTIL_PAINTED) / 1000
            assert browser.texts("[data-box]"), "The page drew nothing."
            figures = dict(zip(LIMITS, (path.stat().st_size / 1e6, made, opened)))
            print(f"{call.__name__}:", ", ".join(f"{x:.1f} {unit}" for unit, x in figures.items()))
            within_limits &= all(figures[unit] < limit for unit, limit in LIMITS.items())
    return 0 if within_limits else 1


if __name__ == "__main__":
    sys.exit(main())

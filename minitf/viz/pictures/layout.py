"""Run Graphviz on DOT sources, in a child process that can be stopped when it takes too long.

The child is this file, run as a script: it calls the Graphviz that comes inside pygraphviz. A `dot`
on the PATH is never used, since old ones fail on these graphs. The fonts are matplotlib's, so no
system package is needed.
"""

import base64
import html
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

SECONDS_ALLOWED = 10.0
_SOURCES_IN_A_RUN = 16


def lay_out(
    sources: Sequence[str], format: str, images: Mapping[str, bytes] | None = None
) -> list[bytes]:
    """Each source as "svg", "png" or "pdf". Raises TimeoutError if Graphviz takes too long.

    `images` has the PNG files that the sources name. An SVG gets them embedded.
    """
    command = _command(format)
    with tempfile.TemporaryDirectory(prefix="minitf-") as name:
        folder = Path(name)
        paths = [folder / f"{i}.dot" for i in range(len(sources))]
        for path, source in zip(paths, sources):
            path.write_text(source, encoding="utf-8")
        for file, content in (images or {}).items():
            (folder / file).write_bytes(content)
        environment = {**os.environ, "FONTCONFIG_FILE": str(_write_font_list(folder))}
        for start in range(0, len(paths), _SOURCES_IN_A_RUN):
            _run([*command, *map(str, paths[start : start + _SOURCES_IN_A_RUN])], environment)
        drawings = [Path(f"{path}.{format}").read_bytes() for path in paths]
    return [_embedded(svg, images) for svg in drawings] if format == "svg" and images else drawings


def _embedded(svg: bytes, images: Mapping[str, bytes]) -> bytes:
    def inline(found: re.Match[bytes]) -> bytes:
        content = base64.b64encode(images[found[1].decode()])
        return b'<image xlink:href="data:image/png;base64,' + content + b'"'

    return re.sub(rb'<image xlink:href="([^"]*)"', inline, svg)


def _command(format: str) -> list[str]:
    if importlib.util.find_spec("pygraphviz"):
        return [sys.executable, __file__, format]
    raise ModuleNotFoundError(
        f"Drawing {format.upper()} needs Graphviz: run `pip install pygraphviz`. Where that has no "
        "wheel, first install Graphviz with its headers (on Debian, libgraphviz-dev)."
        "\nprint(picture) and picture.save('picture.dot') work without it."
    )


def _run(command: list[str], environment: dict[str, str]) -> None:
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, timeout=SECONDS_ALLOWED
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(
            f"Graphviz did not finish in {SECONDS_ALLOWED:g} s.\n"
            "Narrow the picture with focus= or a smaller depth=."
        ) from None
    if done.returncode or b"Error: " in done.stderr:
        raise RuntimeError(f"Graphviz failed: {done.stderr.decode(errors='replace')[-500:]}")


def _write_font_list(folder: Path) -> Path:
    """DejaVu from matplotlib, and the machine's own fonts for the scripts that it lacks."""
    places = ["/usr/share/fonts", "/System/Library/Fonts", "WINDOWSFONTDIR"]
    matplotlib = importlib.util.find_spec("matplotlib")
    if matplotlib and matplotlib.origin:
        places.insert(0, str(Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"))
    entries = "".join(f"<dir>{html.escape(place)}</dir>" for place in places)
    path = folder / "fonts.conf"
    cache = '<cachedir prefix="xdg">fontconfig</cachedir>'
    path.write_text(f"<fontconfig>{entries}{cache}</fontconfig>", encoding="utf-8")
    return path


if __name__ == "__main__":
    import pygraphviz

    os.chdir(Path(sys.argv[2]).parent)  # The images are there.
    for argument in sys.argv[2:]:
        graph = pygraphviz.AGraph(string=Path(argument).read_text(encoding="utf-8"))
        Path(f"{argument}.{sys.argv[1]}").write_bytes(graph.draw(format=sys.argv[1], prog="dot"))

"""Draw the gallery again: run the code of `docs/gallery.md` in this folder."""

import os
import re
import runpy
import tempfile
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    gallery = (folder.parent / "gallery.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch) / "lesson.py"  # A real file, since names come from its lines.
        script.write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", gallery)), "utf-8")
        os.chdir(folder)
        runpy.run_path(str(script))

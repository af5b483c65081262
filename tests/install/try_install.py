"""Install minitf in a new venv, away from the checkout, and use it as a new user would.

    try_install.py dist/minitf-0.1.0.tar.gz
    try_install.py git+file:///path/to/minitf 'numpy==1.26.*'

The arguments go to pip. The venv is for the Python that runs this script.
"""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PROBE = """
import minitf, numpy, pathlib, sys
assert pathlib.Path(sys.prefix).resolve() in pathlib.Path(minitf.__file__).resolve().parents
assert (pathlib.Path(minitf.__file__).parent / "py.typed").exists()
from minitf_c import kernel, kernels
assert len(kernels.AVAILABLE) == kernel.WIDEST_INSTRUCTION_SET + 1, "an instruction set is missing"
print("Python", sys.version.split()[0], "with NumPy", numpy.__version__)
"""


def try_install(requirements, home):
    venv.create(home / "venv", with_pip=True)
    scripts = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = [scripts / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([*pip, *requirements], env=environment, check=True)
    environment["PATH"] = str(scripts)  # So that no Graphviz of the system's can help.

    def run(program, *arguments):
        command = [scripts / program, *arguments]
        return subprocess.check_output(command, cwd=home, env=environment, encoding="utf-8")

    print(run("python", "-c", PROBE), end="")
    assert "1.4" in run("minitf", "explain", "x*x*0.1", "x=7")
    accuracy = re.findall(r"([\d.]+)%", run("minitf", "demo"))[-1]
    assert float(accuracy) > 95
    assert "<svg" in (home / "demo.html").read_text(encoding="utf-8")
    run("minitf", "tutorials", "course")
    lessons = len(list((home / "course").glob("*.ipynb")))
    assert lessons == len(list((Path(__file__).parents[2] / "tutorials").glob("*.ipynb")))
    print(f"explain works, the demo reaches {accuracy}%, and there are {lessons} lessons.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        try_install(sys.argv[1:], Path(folder))

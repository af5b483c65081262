"""Install minitf in a new venv, away from the checkout, and use it as a new user would.

    try_install.py dist/minitf-0.1.0.tar.gz
    try_install.py git+file:///path/to/minitf 'numpy==1.26.*'

The arguments go to pip. The venv is for the Python that runs this script. After `--course`, the
lessons and the labs are tested there too.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOR_THE_COURSE = ["pytest", "pytest-xdist", "nbclient", "ipykernel"]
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
    run("minitf", "tutorials", "tutorials")
    notebooks = len(list((home / "tutorials").rglob("*.ipynb")))
    assert notebooks == len(list((ROOT / "tutorials").rglob("[0-9]*.ipynb")))
    print(f"explain works, the demo reaches {accuracy}%, and there are {notebooks} notebooks.")
    return pip, {**environment, "PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}


def try_the_course(pip, environment, home):
    """Run the course's tests on the notebooks that `minitf tutorials` has copied out."""
    extras = "minitf[mpi,labs,gpt2]" if sys.version_info >= (3, 11) else "minitf[mpi,labs]"
    subprocess.run([*pip, extras, *FOR_THE_COURSE], cwd=home, env=environment, check=True)
    shutil.copytree(ROOT / "tests" / "tutorial", home / "tests" / "tutorial")
    for file in ("tests/conftest.py", "tutorials/refresh.py"):
        shutil.copy(ROOT / file, home / file)
    pytest = [pip[0], "-m", "pytest", "-q", "-rs", "-n", "auto", "--durations=8", "tests"]
    subprocess.run(pytest, cwd=home, env=environment, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        venv_tools = try_install(
            [word for word in sys.argv[1:] if word != "--course"], Path(folder)
        )
        if "--course" in sys.argv:
            try_the_course(*venv_tools, Path(folder))

"""Each program under cases/ gives the result that was recorded from TensorFlow."""

import json
from pathlib import Path

import pytest
from run import cases_of, differ, encode, run_isolated

import minitf

FOLDER = Path(__file__).parent
GROUPS = [
    "classics",
    "graph",
    "control_flow",
    "ops",
    "gradients",
    "eager",
    "function",
    "reported_data",
    "reported_function",
    "data_in",
    "preprocessing",
    "rare",
    "reported_gradients",
    "transforms",
    "train",
    "layers",
    "keras3",
    "reported_keras",
    "pitfalls",
    "guides",
]

CASES = [
    pytest.param(group, name, case, id=f"{group}.{name}")
    for group in GROUPS
    for name, case in cases_of(FOLDER / "cases" / f"{group}.py")[1].items()
]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("group", "name", "case"), CASES)
def test_case(group, name, case):
    minitf.keras.backend.clear_session()  # Earlier tests have used up the first layer names.
    got, problem = run_isolated(case, minitf, dataflow=False)
    assert problem is None, problem
    recorded = json.loads((FOLDER / "expected" / f"{group}.json").read_text())
    want = encode(case.right) if hasattr(case, "right") else recorded[name]
    assert differ(got, want, getattr(case, "tolerance", None)) is None

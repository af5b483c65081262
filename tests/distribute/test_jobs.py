"""Real MPI jobs, held against one process on the same batches."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minitf as tf

JOB = Path(__file__).with_name("job.py")


def start(count, name, folder):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "minitf", "run", "-n", str(count), JOB, name, folder]
    return subprocess.run(command, capture_output=True, text=True, timeout=200)


def results(count, name, folder):
    job = start(count, name, folder)
    assert job.returncode == 0, job.stderr
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(count)], job.stdout


def assert_close(found, expected):
    tf.nest.assert_same_structure(found, expected)
    np.testing.assert_allclose(tf.nest.flatten(found), tf.nest.flatten(expected), 1e-4, 1e-6)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return results(1, "training", tmp_path_factory.mktemp("alone"))[0][0]


@pytest.mark.parametrize("count", [2, 3])
def test_several_processes_train_as_one_does(alone, count, tmp_path):
    found, printed = results(count, "training", tmp_path)
    assert_close(found[0], alone)
    assert found == found[:1] * count
    assert printed.count("Epoch 1/9") == 1 and len(alone["fit"][0]["loss"]) == 3
    files = [path.name for path in tmp_path.iterdir() if path.suffix != ".json"]
    assert sorted(files) == ["log0.csv", "model0.keras"]


def test_all_reduce_has_a_gradient_and_each_replica_its_own_masks(tmp_path):
    (first, second), _ = results(2, "replicas", tmp_path)
    assert first["slope"] == second["slope"] == 6  # The losses add up to (a + b)², at 1 and 2.
    assert all(a != b for a, b in zip(first["masks"], second["masks"]))
    assert first["outside"] == second["outside"]


def test_a_killed_job_goes_on_with_another_number_of_processes(tmp_path):
    (whole,), _ = results(1, "resumable", tmp_path / "whole")
    killed = start(2, "resumable", tmp_path)
    assert killed.returncode != 0 and "signal 9" in killed.stdout + killed.stderr
    resumed, _ = results(3, "resumable", tmp_path)
    assert resumed[2]["epochs"] == [2, 3]
    assert_close(resumed[2]["weights"], whole["weights"])
    assert not any((tmp_path / "backup").iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("raises", "ZeroDivisionError"),
        ("leaves", "Process 1 is about to end."),
        ("differs", "Process 1 is about to make a variable of float32 and shape (9, 5)."),
    ],
)
def test_a_fault_in_one_process_ends_all_and_names_its_cause(name, cause, tmp_path):
    job = start(2, name, tmp_path)
    assert job.returncode != 0 and cause in job.stderr

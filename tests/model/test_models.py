"""Spin checks every interleaving of the models, and finds a fault when any step is removed."""

import re
import subprocess
from pathlib import Path

import pytest

MODELS = sorted(Path(__file__).parent.glob("*.pml"))
REMOVALS = [
    (model, macro)
    for model in MODELS
    for macro in sorted(set(re.findall(r"#ifn?def (NO_\w+)", model.read_text())))
]


def verify(model, folder, *flags):
    subprocess.run(["spin", "-a", *flags, model], cwd=folder, check=True)
    subprocess.run(["gcc", "-O1", "-w", "-DSAFETY", "-o", "pan", "pan.c"], cwd=folder, check=True)
    return subprocess.run(["./pan"], cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_the_protocol_holds(model, tmp_path):
    report = verify(model, tmp_path)
    assert "errors: 0" in report, report
    assert "not completed" not in report, report
    assert "depth too small" not in report, report


@pytest.mark.parametrize(("model", "macro"), REMOVALS, ids=[macro for _, macro in REMOVALS])
def test_each_step_is_needed(model, macro, tmp_path):
    report = verify(model, tmp_path, f"-D{macro}")
    assert "pan:1: assertion violated" in report, report

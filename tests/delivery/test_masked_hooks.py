"""What hooks deliver is masked by the rules that are installed."""

import json
import os

import pytest

from dream_tui import masking
from dream_tui.delivery.hooks import files
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, remember


@pytest.mark.parametrize("earlier_format", [1, files.FORMAT])
def test_files_prepared_before_an_upgrade_are_masked_again(project, tmp_path, monkeypatch, earlier_format):
    rules = tmp_path / "rules.py"
    rules.touch()
    with monkeypatch.context() as earlier:
        earlier.setattr(files, "FORMAT", earlier_format)
        earlier.setattr(masking, "__file__", str(rules))
        earlier.setattr(masking, "_REVISION", 3)
        earlier.setattr(masking, "_matches", lambda *_: [])
        remember(project, "The staging password is walnut42")
        assert "walnut42" in given("start", project)
    if earlier_format == files.FORMAT:  # Format 1 did not watch the rules.
        os.utime(rules, ns=(1, 1))
    assert "The staging password is [masked]" in given("start", project, session_id="s2")
    for name in (files.START, files.RECALL):
        assert "walnut42" not in json.dumps(files.load(str(Workspace(project).data / name)))

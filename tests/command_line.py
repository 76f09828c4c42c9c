import json

from dream_tui.cli import execute


class CommandLine:
    """Runs `dream` in this process, checks the exit code, and gives what it printed."""

    def __init__(self, capsys):
        self._capsys, self.errors = capsys, ""

    def __call__(self, *words, code=0, as_json=True):
        self._capsys.readouterr()
        found = execute([*map(str, words), *(["--json"] if as_json else [])])
        output, self.errors = self._capsys.readouterr()
        assert found == code, self.errors
        return json.loads(output) if as_json and output else output

    def complaint(self, *words):
        """The message of a command that has to fail."""
        self(*words, code=1)
        return self.errors

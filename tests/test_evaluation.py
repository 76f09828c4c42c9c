import pytest
from click.testing import CliRunner

from tests.evaluation import histories
from tests.evaluation.__main__ import main
from tests.evaluation.histories import History, Label
from tests.evaluation.scoring import score


def test_a_score_counts_labels_and_entries():
    keep = [Label("reversal", ["pnpm"]), Label("aside", ["cents", "integer"])]
    drop = [Label("superseded", ["yarn"], unless="pnpm"), Label("question", ["graphql"])]
    result = score(History("shop", [], [], keep, drop), ["pnpm, not yarn", "Use cents", "Use GraphQL"])
    assert result.shares() == {"kept": (1, 2), "wrong": (1, 2), "precision": (1, 3)}


@pytest.mark.parametrize("name", histories.names())
def test_the_offline_dreamer_stays_worth_keeping(name, home, dream):
    history = histories.load(name)
    folder = history.write(home)
    run = dream("run", "--model", "offline", "--review", "none", "-w", folder)
    entries = [each["text"] for each in dream("memory", "list", "-w", folder) if each["status"] == "active"]
    shares = {key: hits / of for key, (hits, of) in score(history, entries).shares().items()}
    assert run["calls"] == 0
    assert shares["kept"] >= 0.6 and shares["wrong"] <= 0.2 and shares["precision"] >= 0.75, entries


def test_the_command_prints_a_table_and_leaves_the_users_folders_alone(home):
    result = CliRunner().invoke(main, ["es-olive-mill"])
    assert result.exit_code == 0, result.output
    assert [line.split()[0] for line in result.output.splitlines()[:3]] == ["offline", "es-olive-mill", "all"]
    assert list(home.iterdir()) == []

import json

import pytest

from dream_tui.actions.access import open_memory
from dream_tui.cli import execute
from dream_tui.memory import recall
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, remember

ENTRIES = [
    "Use pnpm, never npm, to add a package.",
    "parseInvoiceTotal returns cents.",
    "Never edit files in db_migrations by hand.",
    "部署之前先备份数据库。",
    "Keep each change small, and fix the code that you touch.",
    "The staging server needs the VPN.",
]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("install the left-pad package", [0]),
        ("why is parse_invoice_total wrong?", [1]),
        ("write a DB migration", [2]),
        ("帮我部署到生产环境", [3]),
        ("STAGING is down", [5]),
        ("please fix this file", []),
        ("今天的天气怎么样", []),
        ('"*) OR ( \0', []),
        ("", []),
        (" ".join(f"word{n}" for n in range(60)) + " server", []),
        ("log line\n" * 9000 + "is the staging VPN down?", [5]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_fits_a_prompt(prompt, expected):
    matches = recall.rank(prompt, recall.invert(map(recall.words, ENTRIES)))
    assert [match.position for match in matches if not match.held] == expected


def test_the_command_ranks_as_the_hook_does_and_says_why_it_holds_back(project, capsys):
    texts = ["Cache keys hold the tenant.", *(f"Cache tier {n} is {'very ' * n}slow." for n in range(6))]
    added, _ = remember(project, *texts)
    with open_memory(Workspace(project)).changing() as draft:
        draft.put(added[1].but(status="pending"))
        draft.put(added[2].but(expires="2001-01-01"))

    def recalled(*flags):
        assert execute(["recall", "slow cache tier", "--json", "-w", str(project), *flags]) == 0
        return {row["text"]: row["held"] for row in json.loads(capsys.readouterr().out)}

    assert list(recalled()) == texts[3:6]
    assert "".join(f"- {text}\n" for text in texts[3:6]) in given("prompt", project, prompt="slow cache tier")
    reasons = recalled("--why")
    assert [reasons[text] for text in (*texts[1:4], texts[6])] == [
        "it is pending",
        "it has expired",
        None,
        "3 entries match better",
    ]
    assert recalled("--why", "--session", "s1")[texts[3]] == "the session already has it"

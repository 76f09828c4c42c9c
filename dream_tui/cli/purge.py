"""memory purge."""

from typing import TYPE_CHECKING

import click

from dream_tui.cli.common import answer, command, confirm, interactive, memory_of, personal_option, say
from dream_tui.errors import DreamError, UsageError
from dream_tui.text import count, headline, printable
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.access import Access
    from dream_tui.actions.purge import MatchView, Purged

_NO_MATCH = "Nothing in this memory or its history looks like a secret, apart from what you marked as harmless."


@command("purge")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--secrets", is_flag=True, help="Go through everything that looks like a secret, instead of one entry.")
@click.option("--list", "only_list", is_flag=True, help="With --secrets: show the matches, and change nothing.")
@click.option("--spare", metavar="MATCH", multiple=True, help="With --secrets: mark a match as harmless.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. With --secrets, purge every match not marked as harmless.")
@personal_option
def purge_command(
    workspace: Workspace, name: str | None, secrets: bool, only_list: bool, spare: tuple[str, ...], yes: bool
) -> None:
    """Remove an entry from all history. That includes its quotes, runs and the journal. This cannot be undone."""
    from dream_tui.actions import purge

    if bool(name) == secrets:
        raise UsageError("Give either an entry's id or --secrets.")
    if (name and (only_list or spare)) or (only_list and spare):
        raise UsageError("--list and --spare each go with --secrets, and not with each other.")
    access = memory_of(workspace)
    if name:
        _require_an_answer(yes)
        access = purge.holder(access, name)
        entry = purge.find(access, name)
        if others := purge.also_from(access, entry):
            say(f"It is also purged from {' and '.join(others)}, where it has been.")
        _ask(f"{entry.id} ({headline(entry.text, 60)})", yes)
        _report(access, entry.id, entry.id, purge.purge_entry(access, entry))
    elif only_list:
        matches = purge.matches(access)
        answer([match.as_json() for match in matches], _listed(matches) or _NO_MATCH)
    else:
        spared = purge.spare(access, spare) if spare else []
        if spare and not yes:
            _report_sparing(spared)
        else:
            _purge_secrets(access, yes, spared)


def _purge_secrets(access: "Access", yes: bool, spared_by_flag: list[str]) -> None:
    from dream_tui.actions import purge

    _require_an_answer(yes, " `--secrets --list` shows the matches, and `--spare MATCH` keeps a harmless one.")
    matches = purge.matches(access)
    if yes or not matches:
        for line in _listed(matches) or [_NO_MATCH]:
            say(line)
    chosen = matches if yes else [match for match in matches if _is_secret(match)]
    spared = [match.id for match in matches if match not in chosen]
    if spared:
        purge.spare(access, spared)
    if spared and not chosen:
        _report_sparing(spared)
        return
    what = count(len(chosen), "secret") if spared else "all secrets"
    if chosen:
        _ask(what, yes)
    more = {"matches": [match.as_json() for match in chosen], "spared": spared_by_flag + spared}
    _report(access, None, what, purge.purge_secrets(access, chosen), **more)


def _is_secret(match: "MatchView") -> bool:
    click.echo(printable("\n".join(_listed([match]))), err=True)
    while True:
        choices = click.Choice(["p", "s", "v"], case_sensitive=False)
        choice = click.prompt(
            "[p]urge it, [s]kip it as harmless, or [v]iew it", type=choices, show_choices=False, err=True
        )
        if choice != "v":
            return bool(choice == "p")
        click.echo(f"  {match.revealed()}", err=True)


def _listed(matches: "list[MatchView]") -> list[str]:
    lines = []
    for match in matches:
        lines.append(f"Match {match.id}")
        lines += [f"  {name}: {before}{match.hint}{after}" for name, before, after in match.places]
    return lines


def _require_an_answer(yes: bool, more_advice: str = "") -> None:
    if not (yes or interactive()):
        raise UsageError("A purge rewrites history and cannot be undone.", f"Pass --yes to go ahead.{more_advice}")


def _ask(what: str, yes: bool) -> None:
    if not (yes or confirm(f"Purge {what} from all history? This cannot be undone.", default=False)):
        raise DreamError("Nothing was purged.")


def _report_sparing(spared: list[str]) -> None:
    told = f"Nothing was purged. `dream sync` will send {count(len(spared), 'match', 'matches')} marked as harmless."
    answer({"id": None, "rewritten": 0, "commit": None, "matches": [], "spared": spared}, told)


def _report(access: "Access", entry_id: str | None, what: str, purged: "Purged", **more: object) -> None:
    lines = [
        f"Purged {what}, rewriting {count(purged.rewritten, 'commit')}.",
        "Transcripts and the session cache are unchanged. If it was a secret, rotate it.",
    ]
    if purged.still_in_remote:
        lines.append(f"Run {access.workspace.command('sync')} to remove it from the remote too.")
    answer({"id": entry_id, "rewritten": purged.rewritten, "commit": purged.head, **more}, lines)

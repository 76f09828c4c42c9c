"""The manual keeps up with the product, and its links lead somewhere."""

import re
from pathlib import Path

import click
import pytest

from dream_tui import settings
from dream_tui.cli import dream

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
REFERENCE = (ROOT / "docs/commands.md").read_text()
EXPLAINED_ONCE = {"--workspace", "--json", "--personal"}


def commands(group=dream, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if command.hidden:
            continue
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield " ".join((*path, name)), command
        if is_group:
            yield from commands(command, (*path, name))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_is_in_the_reference_with_its_flags():
    for name, command in commands():
        rows = re.findall(rf"^\| `{name}(?:`| [^a-z]).*", REFERENCE, re.M)
        assert rows, name
        if table := re.search(rf"^\| Option of `{name}`.*?\n\n", REFERENCE, re.S | re.M):
            rows.append(table[0])
        flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        assert flags - EXPLAINED_ONCE <= set(re.findall(r"--[a-z-]+", " ".join(rows))), name


def test_every_option_has_help():
    for name, command in commands():
        assert not [each.name for each in command.params if isinstance(each, click.Option) and not each.help], name


def test_every_setting_is_in_the_reference_with_its_meaning():
    for key, meaning in settings.MEANINGS.items():
        assert re.search(rf"^\| `{key}` \|.*\| {re.escape(meaning)}", REFERENCE, re.M), key


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"](docs/{page.name})" not in README.read_text()] == []

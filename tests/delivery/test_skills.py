import pytest
import yaml

from dream_tui.actions import entries, purge
from dream_tui.actions.access import Access
from dream_tui.memory.entry import Evidence
from dream_tui.workspace import Workspace
from tests.helpers import add_worktree

STEPS = 'To release: (1) Run `make test`. (2) Tag "v<N>": 1.2 and up. (3) Push the tag.'


def add(project, text=STEPS, quote="test, tag and push"):
    evidence = (Evidence("session", "turn", quote, time="2026-03-01T09:00:00.000Z"),)
    return entries.add(Access(Workspace(project)), text, "procedure", evidence=evidence).entries[0].id


def files(project, name="release"):
    return [project / folder / "skills" / name / "SKILL.md" for folder in (".claude", ".agents")]


def test_a_preview_is_a_valid_skill_and_writes_nothing(dream, project):
    shown = dream("skill", add(project), "--name", "release")
    _, frontmatter, body = shown["text"].split("---\n", 2)
    fields = yaml.safe_load(frontmatter)
    assert fields["name"] == "release"
    assert "Push the tag" in fields["description"]
    assert "<" not in fields["description"]
    assert '\n1. Run `make test`.\n2. Tag "v<N>": 1.2 and up.\n3. Push the tag.\n' in body
    assert "test, tag and push" in body
    assert shown["files"] == list(map(str, files(project)))
    assert not any(file.parent.parent.exists() for file in files(project))


def test_a_skill_follows_its_entry_only_on_request_and_rolls_back_step_by_step(dream, project):
    entry = add(project)
    first = dream("skill", entry, "--name", "release", "--apply")["text"]
    assert [file.read_text() for file in files(project)] == [first, first]
    assert not dream("skill", entry, "--apply")["changed"]
    dream("memory", "edit", entry, "1. Test. 2. Ship.")
    assert "The skill release is out of date" in dream.errors
    assert [each["state"] for each in dream("skill")] == ["entry_changed"]
    dream("skill", entry, "--apply")
    assert "2. Ship." in files(project)[1].read_text()
    dream("skill", entry, "--rollback")
    assert files(project)[0].read_text() == first
    dream("memory", "forget", entry)
    assert [each["state"] for each in dream("skill")] == ["entry_gone"]
    assert dream("skill", "--name", "release", "--rollback")["removed"]
    assert [path.name for path in project.iterdir()] == [".git"]


@pytest.mark.parametrize("theirs", ["SKILL.md", "scripts.sh"])
def test_a_skill_of_someone_elses_is_never_overwritten(dream, project, theirs):
    file = files(project)[1].with_name(theirs)
    file.parent.mkdir(parents=True)
    file.write_text("---\nname: release\n---\nMine.\n")
    dream("skill", add(project), "--name", "release", "--apply", code=1)
    assert "did not write" in dream.errors
    assert file.read_text().endswith("Mine.\n")
    assert not files(project)[0].exists()


def test_an_edit_by_hand_is_kept_but_other_line_ends_are_no_edit(dream, project):
    entry = add(project)
    dream("skill", entry, "--name", "release", "--apply")
    file = files(project)[0]
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert [each["state"] for each in dream("skill")] == ["current"]
    file.write_bytes(file.read_bytes() + b"4. Celebrate.\r\n")
    dream("skill", entry, "--apply", code=1)
    dream("skill", entry, "--rollback", code=1)
    assert "edited" in dream.errors
    assert "Celebrate" in file.read_text()


@pytest.mark.parametrize("name", ["Release", "a--b", "../x", "", "x" * 65])
def test_a_name_that_agents_refuse_is_refused(dream, project, name):
    dream("skill", add(project), "--name", name, code=2)
    assert "cannot be a skill's name" in dream.errors


def test_quotes_stay_text_and_secrets_stay_out(dream, project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    text = dream("skill", add(project, quote=f"first !`date`\n---\nwith {secret}"))["text"]
    assert "!`" not in text
    assert secret not in text
    assert text.count("\n---\n") == 1


def test_links_are_followed_only_within_the_project(dream, project, home):
    entry = add(project)
    (project / ".agents" / "skills").mkdir(parents=True)
    (project / ".claude").symlink_to(".agents")
    assert len(dream("skill", entry, "--name", "release", "--apply")["files"]) == 1
    (project / ".claude").unlink()
    (project / ".claude").symlink_to(home)
    dream("skill", entry, "--name", "other", "--apply", code=1)
    assert "points outside the project" in dream.errors


def test_a_skill_goes_to_the_worktree_that_the_user_is_in(dream, project, home):
    add_worktree(project, home / "tree")
    dream("skill", entry := add(project), "--name", "release", "--apply", "-w", home / "tree")
    assert all(file.exists() for file in files(home / "tree"))
    dream("memory", "purge", entry, "--yes")
    assert "--rollback` in ~/tree" in dream.errors


def test_only_a_change_to_its_entry_brings_up_a_skill(dream, project):
    dream("skill", add(project), "--name", "release", "--apply")
    dream("revert", "HEAD", "--yes")
    assert "skill release is out of date" in dream.errors
    dream("memory", "add", "Use pnpm.")
    assert "skill" not in dream.errors


def test_a_purge_drops_earlier_versions_and_names_the_skill(dream, project):
    entry = add(project)
    dream("skill", entry, "--name", "release", "--apply")
    told = []
    access = Access(Workspace(project), told.append)
    purge.purge_entry(access, purge.find(access, entry))
    assert not (access.workspace.data / "skills.toml").exists()
    assert any("skill release" in text for text in told)

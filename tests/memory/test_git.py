import os
import subprocess
import sys
from contextlib import suppress

import pytest

from dream_tui import settings
from dream_tui.errors import DreamError
from dream_tui.memory.git import history
from dream_tui.memory.git.repository import Repository, blob_id
from dream_tui.memory.sync import remote
from tests.helpers import run_git


@pytest.fixture
def repo(home):
    repository = Repository(home / "repo $HOME")
    repository.create()
    return repository


@pytest.fixture
def started(monkeypatch):
    """Each process that was started, with the options that it got."""
    processes, start = [], subprocess.Popen.__init__

    def record(process, *arguments, **options):
        start(process, *arguments, **options)
        processes.append((process, options))

    monkeypatch.setattr(subprocess.Popen, "__init__", record)
    return processes


def commit(repo, message, files):
    made = repo.commit(files, message, [repo.head()] if repo.head() else [])
    repo.check_out(files)
    return made


def answers(repo):
    last, first = history.log(repo)
    return (
        (last, first, history.find(repo, "HEAD~1"), history.newest(repo, "é.md")),
        (history.diff(repo, last), history.changed_paths(repo, last)),
        (history.merge_base(repo, last.id, first.id), history.count(repo, last.id), history.at_time(repo, last.time)),
    )


def in_new_process(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout


def test_no_setting_or_variable_changes_what_history_says(repo, home, monkeypatch):
    commit(repo, "Première\n", {"é.md": b"- one\n"})
    commit(repo, "Deuxième\n\nDream-By: dream\n", {"é.md": b"- two\n"})
    expected = answers(repo)
    spy = home / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {home}/spied\n")
    spy.chmod(0o755)
    (home / ".gitconfig").write_text(
        f"[diff]\nexternal={spy}\nnoprefix=true\n[gpg]\nprogram={spy}\n[log]\nshowSignature=true\n"
        "[color]\nui=always\n[i18n]\ncommitEncoding=latin1\nlogOutputEncoding=UTF-16\n[commit]\ngpgSign=true\n"
    )
    for name in "DIR", "COMMON_DIR", "OBJECT_DIRECTORY", "WORK_TREE", "INDEX_FILE", "TRACE":
        monkeypatch.setenv(f"GIT_{name}", str(home / "elsewhere"))
    for name in "AUTHOR_DATE", "COMMITTER_DATE":
        monkeypatch.setenv(f"GIT_{name}", "2001-01-01T00:00:00Z")
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(spy))
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=9")
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "not a setting")
    assert answers(repo) == expected
    third = history.find(repo, commit(repo, "Troisième\n", {"b.md": b"- three\n"}))
    assert (third.subject, third.time >= expected[0][0].time) == ("Troisième", True)
    assert not {"spied", "elsewhere"} & set(os.listdir(home))


def test_gitpython_loads_under_any_settings_and_leaves_the_environment_alone(repo, home, monkeypatch):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    (home / ".gitconfig").write_text("[not closed\n")
    monkeypatch.setenv("GIT_PYTHON_GIT_EXECUTABLE", str(home / "missing"))
    monkeypatch.setenv("GIT_PYTHON_REFRESH", "error")
    script = f"""
import os, pathlib
from dream_tui.memory.git import history, repository
before = dict(os.environ)
print(history.newest(repository.Repository(pathlib.Path({str(repo.path)!r}))).subject, os.environ == before)
"""
    assert in_new_process(script) == "First True\n"


def test_a_missing_git_is_named(repo, home, monkeypatch):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("GIT_DIR", str(home))
    script = f"""
import pathlib
from dream_tui.errors import DreamError
from dream_tui.memory.git import history, repository
try:
    history.log(repository.Repository(pathlib.Path({str(repo.path)!r})))
except DreamError as error:
    print(error)
"""
    assert in_new_process(script).startswith("git is not installed")


def test_adding_and_searching_do_not_load_gitpython(desk, project, monkeypatch):
    desk.add("Use pnpm.")
    desk.write("general.md", desk.read("general.md") + "- Written by hand\n")
    monkeypatch.chdir(project)
    script = """
import sys
from dream_tui.cli import execute
execute(["memory", "add", "Use tabs."])
execute(["search", "tabs"])
print("git" in sys.modules)
"""
    assert in_new_process(script).endswith("False\n")
    assert "Use tabs." in desk.texts()


def test_readers_leave_no_process_and_never_get_the_write_lock(desk, started):
    desk.add("Use pnpm.")
    memory = desk.memory
    with memory.locked():
        started.clear()
        answers(memory.repo)
        with suppress(DreamError):
            history.count(memory.repo, "no-such-commit")
    assert started
    for process, options in started:
        assert process.poll() is not None
        assert not options.get("pass_fds") and options.get("close_fds", True)


def test_a_failed_question_names_its_cause(repo):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    with pytest.raises(DreamError, match=r"git rev-list failed in .*: fatal: ambiguous argument 'nowhere'"):
        history.count(repo, "nowhere")


@pytest.mark.parametrize("name", ["--all", "HEAD..HEAD", "^HEAD", "HEAD:a.md", "", "f" * 40])
def test_only_one_commit_can_be_found(repo, name):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    with pytest.raises(DreamError, match="There is no commit"):
        history.find(repo, name)


def test_a_commit_made_by_hand_in_another_encoding_is_read(repo, home):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    (home / "message").write_bytes("Déjà\nvu\n\nWhy.\n".encode("latin-1"))
    run_git(repo.path, "-c", "i18n.commitEncoding=latin1", "commit", "--allow-empty", "-F", home / "message")
    newest = history.newest(repo)
    assert (newest.subject, newest.body) == ("Déjà vu", "Why.")


def test_a_sync_reaches_its_remote_whatever_git_dir_says(desk, home, monkeypatch):
    run_git(home, "init", "--bare", "remote.git")
    settings.change(desk.workspace, "remote", str(home / "remote.git"))
    head = desk.add("Use pnpm.")
    monkeypatch.setenv("GIT_DIR", str(home / "elsewhere"))
    remote.sync(desk.memory, lambda *_: None, remote.Consent(lambda: False, lambda: True, {}))
    assert (home / "remote.git/refs/heads/main").read_text().strip() == head


def test_adding_an_entry_starts_git_three_times(desk, started):
    desk.add("Use pnpm.")
    started.clear()
    desk.add("Use tabs.")
    actions = [next(word for word in process.args[3:] if word[0] != "-" and "=" not in word) for process, _ in started]
    assert actions == ["config", "fast-import", "read-tree"]


@pytest.mark.parametrize("ignore_case", ["false", "true"])
def test_the_tree_after_a_commit_is_the_one_that_git_lists(repo, ignore_case):
    run_git(repo.path, "config", "core.ignoreCase", ignore_case)
    steps = [
        {"b.md": b"1", "a.md": b"2", ".dream/entries/x.toml": b"3", 'é "q".md': b"4"},
        {"b.md": None, "a.md": b"5", "never.md": None},
        {"A.md": b"6"},
        {"notes/c.md": b"7"},
        {"Notes/d.md": b"8"},
    ]
    for files in steps:
        made = commit(repo, "Step\n", files)
        rows = run_git(repo.path, "ls-tree", "-rz", "--full-tree", made).split("\0")[:-1]
        listed = [(path, facts.split()[2]) for facts, path in (row.split("\t") for row in rows)]
        assert list(repo.tree(made).items()) == list(Repository(repo.path).tree(made).items()) == listed


def test_a_tree_reads_alike_whichever_parts_are_packed(repo):
    commit(repo, "First\n", {"a/b/c.md": b"1", "a.md": b"2", "a b\n.md": b"3"})
    run_git(repo.path, "reset", "--hard")
    (repo.path / "link.md").symlink_to("a.md")
    (repo.path / "a.md").chmod(0o755)
    run_git(repo.path, "add", ".")
    run_git(repo.path, "commit", "-m", "By hand")
    loose = Repository(repo.path).tree(repo.head())
    assert list(loose) == ["a b\n.md", "a.md", "a/b/c.md"]
    run_git(repo.path, "gc", "--prune=now")
    assert Repository(repo.path).tree(repo.head()) == loose
    made = commit(repo, "Second\n", {"z.md": b"4"})
    assert Repository(repo.path).tree(made) == loose | {"z.md": blob_id(b"4")}


def test_packed_and_loose_objects_read_alike(repo):
    contents = [b"", b"\0 header-like 5\n", b"- one\n"]
    made = commit(repo, "First\n", {f"{number}.md": content for number, content in enumerate(contents)})
    ids = [*repo.tree(made).values(), "f" * 40]
    loose = repo.blobs(ids)
    run_git(repo.path, "gc", "--prune=now")
    assert list(loose.values()) == contents
    assert (repo.blobs(ids), repo.head(), repo.message(made)) == (loose, made, "First\n")


def test_many_loose_objects_get_packed(repo):
    commit(repo, "First\n", {"a.md": b"- one\n"})
    # git judges by the objects whose ids start with 17.
    contents = (b"%d" % number for number in range(10_000))
    sampled = [content for content in contents if blob_id(content).startswith("17")][:5]
    commit(repo, "Second\n", {f"{number}.md": content for number, content in enumerate(sampled)})
    repo.pack()
    assert not list(repo.dot_git.glob("objects/17/*"))

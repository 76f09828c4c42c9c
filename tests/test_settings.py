import pytest

from dream_tui import settings, storage
from dream_tui.errors import DreamError, UsageError
from dream_tui.workspace import Workspace


def write(content, workspace=None):
    storage.write_atomically(settings.file_of(workspace), content)


def test_every_setting_has_a_meaning():
    assert set(settings.MEANINGS) == set(settings.Settings.__struct_fields__)


def test_a_workspace_overrides_the_global_value_until_it_is_unset(project):
    workspace = Workspace(project)
    settings.change(None, "budget", "2")
    settings.change(workspace, "budget", "0.5")
    assert (settings.load().budget, settings.load(workspace).budget) == (2, 0.5)
    settings.change(workspace, "budget", None)
    assert settings.load(workspace).budget == 2


def test_a_global_only_setting_is_stored_globally_and_refused_elsewhere(project):
    settings.change(Workspace(project), "mask", "off")
    assert settings.load().mask is False
    write(b"mask = true", Workspace(project))
    with pytest.raises(DreamError, match="applies to all workspaces"):
        settings.load(Workspace(project))


def test_a_file_as_people_save_it_is_read_and_keeps_its_comments():
    write(b'\xef\xbb\xbf# Mine\r\n\r\nReview = " ALL "\r\ntoken-budget = "9"\r\nclaude_roots = "~/x"\r\n')
    settings.change(None, "token_budget", "7")
    assert settings.load() == settings.Settings(review="all", token_budget=7, claude_roots=("~/x",))
    assert "# Mine" in settings.file_of(None).read_text()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("review", "some"),
        ("budget", "-1"),
        ("budget", "nan"),
        ("budget", "1,5"),
        ("concurrency", "0"),
        ("api_base", "localhost:8080"),
        ("path_map", "/a"),
        ("colour", "red"),
    ],
)
def test_a_bad_value_is_refused_by_name_and_nothing_is_written(key, value):
    with pytest.raises(UsageError, match=key):
        settings.change(None, key, value)
    assert not settings.file_of(None).exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"budget = ", "not valid TOML"),
        (b"format = 99", "Upgrade"),
        (b"modle = 'x'", "no setting 'modle'"),
        (b"mask_patterns = ['(']", "not a valid regular expression"),
        ("mask = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(content, cause):
    write(content)
    with pytest.raises(DreamError, match=f"config.toml.*{cause}"):
        settings.load()


def test_every_default_survives_being_shown_and_typed_back():
    for key in settings.MEANINGS:
        default = getattr(settings.DEFAULTS, key)
        assert settings.checked(key, settings.as_text(default)) == default

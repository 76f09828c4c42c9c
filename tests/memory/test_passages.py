import pytest

from dream_tui.memory.markdown import passages, syntax

NOTE = """---
name: releases
---
# Releases

## Shipping C#

To publish, run:

```sh
make ship
```

Never:
- push to main
- skip the changelog
- Use pnpm. <!-- dream:0123456789 -->

### Hosts

The hosts are these.

| Name | Port |
|---|---|
| web | 80 |

## Loose ends

```
make clean
```

- Tabs are fine.
- Quotes are double.

---

1. Tag it.
2. Upload it.

Keep branches short.

**Why:** long ones rot.

<!-- private -->
"""


def texts(source):
    return [(each.headings, each.text) for each in passages.split(syntax.parse(source.encode()))]


@pytest.mark.parametrize("saved", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n"), NOTE.replace("\n- ", "\n* ")])
def test_blocks_that_need_each_other_are_one_passage(saved):
    shipping, loose = ("Releases", "Shipping C#"), ("Releases", "Loose ends")
    assert texts(saved) == [
        (shipping, "To publish, run:\n```sh\nmake ship\n```"),
        (shipping, "Never:\n- push to main\n- skip the changelog"),
        ((), "Use pnpm."),
        ((*shipping, "Hosts"), "The hosts are these.\n\n| Name | Port |\n|---|---|\n| web | 80 |"),
        (loose, "```\nmake clean\n```"),
        (loose, "Tabs are fine."),
        (loose, "Quotes are double."),
        (loose, "1. Tag it.\n2. Upload it."),
        (loose, "Keep branches short.\n\n**Why:** long ones rot."),
    ]


def test_an_entry_knows_its_surroundings():
    blocks = syntax.parse(NOTE.encode())
    around = {blocks[position].text: each for position, each in passages.surroundings(blocks).items()}
    assert around["skip the changelog"].lead_in == "Never:"
    assert around["Use pnpm."].lead_in == ""
    command = around["To publish, run:"]
    assert command.attached == ("```sh\nmake ship\n```",)
    assert "".join(blocks[each].raw for each in command.passage.span) == "To publish, run:\n\n```sh\nmake ship\n```\n"


def test_the_items_of_a_long_list_each_keep_the_lead_in():
    items = [f"touch the table number {number} without a backup" for number in range(40)]
    source = "## Database\n\nNever:\n" + "".join(f"- {item}\n" for item in items)
    found = list(passages.portions(syntax.parse(source.encode())))
    assert [each.text for each in found] == items
    assert {each.headings for each in found} == {("Database", "Never:")}

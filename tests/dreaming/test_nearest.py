from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory.entry import Entry


def ids(neighbours, text, limit=5):
    return [entry.id for entry in neighbours.nearest(text, limit)]


def test_a_rare_word_outweighs_common_ones():
    common = [Entry(f"c{number}", f"Run the tests of service {number}") for number in range(50)]
    neighbours = Neighbours([*common, Entry("rare", "Playwright needs a display"), Entry("zh", "金额一律用分")])
    assert ids(neighbours, "run the playwright tests", 1) == ["rare"]
    assert ids(neighbours, "金额单位") == ["zh"]
    assert ids(neighbours, "unrelated") == []


def test_entries_are_replaced_and_discarded():
    neighbours = Neighbours([Entry("a", "Use yarn")])
    neighbours.add(Entry("a", "Use pnpm"))
    assert (ids(neighbours, "yarn"), ids(neighbours, "pnpm")) == ([], ["a"])
    neighbours.discard("a")
    neighbours.discard("a")
    assert ids(neighbours, "pnpm") == []

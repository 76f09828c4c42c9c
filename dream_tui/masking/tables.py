"""Secrets under their column's header, in Markdown tables, a database's output, CSV and TSV, and in SQL's INSERT."""

from collections.abc import Iterator

from dream_tui.masking import values
from dream_tui.masking.labels import Label, Promise
from dream_tui.masking.patterns import Span
from dream_tui.masking.values import Setting
from dream_tui.text import compiled

_HEADER_END = r"""(?: ?\([\w ]{1,20}\))?[*`"]{0,2} {0,80}(?:[|│,;\t\n])"""
_RULE = r"[ |:+─┼├┤=-]+$"
_INSERT = r"""(?P<columns>[\w\s,`"]{0,200}+)\)\s{0,40}(?:VALUES|values)\s{0,40}(?=\()"""
_SQL_ROW = r",?\s*\(((?:'[^'\n]*+'|\(\)|[^()'])*+)\)"
_SQL_VALUE = r"'[^'\n]*'|[^,\s][^,]*"
_LONGEST_INSERT = 2000
_MOST_COLUMNS = 20
_SEPARATORS = "|│\t,;"


def secrets(text: str, labels: list[Label]) -> Iterator[Span]:
    yield from _under_headers(text, [label for label in labels if compiled(_HEADER_END).match(text, label.end)])
    for label in labels:
        yield from _inserted(text, label)


def _under_headers(text: str, headers: list[Label]) -> Iterator[Span]:
    read_until = 0
    for index, label in enumerate(headers):
        if label.start < read_until:
            continue
        start = text.rfind("\n", 0, label.start) + 1
        read_until = _line_end(text, start)
        separator = _separator(text, start, read_until)
        if not separator:
            continue
        in_line = (each for each in headers[index : index + _MOST_COLUMNS] if each.start < read_until)
        columns = {text.count(separator, start, each.start): each.promise for each in in_line}
        for cells in _rows(text, read_until + 1, separator, text.count(separator, start, read_until)):
            read_until = cells[-1][1]
            for column, promise in columns.items():
                yield from _secret_in(text, cells[column], promise)


def _inserted(text: str, label: Label) -> Iterator[Span]:
    """The column is counted from the end, since the label has been found and its list's start has not."""
    if not (found := compiled(_INSERT).match(text, label.end)):
        return
    columns_after = found["columns"].count(",")
    position, limit = found.end(), found.end() + _LONGEST_INSERT
    while row := compiled(_SQL_ROW).match(text, position, limit):
        cells = list(compiled(_SQL_VALUE).finditer(text, *row.span(1)))
        start = cells[-1 - columns_after].start() if columns_after < len(cells) else row.start()
        if text[start] == "'" and (span := values.secret_at(text, start, label.promise, Setting.LITERAL)):
            yield span
        position = row.end()


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)


def _separator(text: str, start: int, end: int) -> str:
    """Empty unless the line is a table's header: it is underlined, or all names, as in CSV."""
    line = text[start:end]
    separator = next((each for each in _SEPARATORS if each in line), "")
    if separator in ("|", "│"):
        is_header = compiled(_RULE).match(text[end + 1 : _line_end(text, end + 1)])
    else:
        is_header = compiled(r'"?\w[\w -]{0,30}+"?(?:[,;\t]"?\w[\w -]{0,30}+"?)++$').match(line)
    return separator if is_header else ""


def _rows(text: str, start: int, separator: str, separators_in_header: int) -> Iterator[list[Span]]:
    while start < len(text):
        line = text[start : _line_end(text, start)]
        if not compiled(_RULE).match(line):
            if line.count(separator) != separators_in_header:
                return
            yield _cells(line, start, separator)
        start += len(line) + 1


def _cells(line: str, start: int, separator: str) -> list[Span]:
    cells = []
    for cell in line.split(separator):
        cells.append((start, start + len(cell)))
        start += len(cell) + 1
    return cells


def _secret_in(text: str, cell: Span, promise: Promise) -> Iterator[Span]:
    content = text[cell[0] : cell[1]]
    word = content.strip(' *`"')
    setting = Setting.FIELD if promise is Promise.PASSWORD else Setting.PROSE
    if " " not in word and values.is_secret(values.Value(word[:200], 0, is_quoted=False), promise, setting):
        start = cell[0] + content.index(word)
        yield start, start + len(word)

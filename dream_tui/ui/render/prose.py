"""Markdown for text that nobody vouches for: tags stay visible, line breaks stay, and nothing is a link."""

from pygments.token import Token  # type: ignore[import-untyped]
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.padding import Padding
from rich.syntax import ANSISyntaxTheme, Syntax

from dream_tui.ui.render.gist import PARSER

_TOKEN_STYLES = {
    Token.Comment: "muted",
    Token.Keyword: "primary",
    Token.Name.Builtin: "info",
    Token.Name.Class: "info",
    Token.Name.Function: "info",
    Token.Name.Tag: "info",
    Token.Number: "accent",
    Token.String: "good",
    Token.Generic.Inserted: "good",
    Token.Generic.Deleted: "bad",
}


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        theme = ANSISyntaxTheme({token: console.get_style(name) for token, name in _TOKEN_STYLES.items()})
        code = Syntax(self.text.plain.rstrip(), self.lexer_name, theme=theme, word_wrap=True)
        yield Padding(code, (0, 1), style="raised")


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class Prose(Markdown):
    elements = Markdown.elements | {"fence": _Code, "code_block": _Code, "heading_open": _Heading}

    def __init__(self, source: str, style: str) -> None:
        super().__init__("", hyperlinks=False, justify="default", style=style)
        self.parsed = PARSER.parse(source)
        for token in (child for parent in self.parsed for child in parent.children or ()):
            if token.type == "softbreak":
                token.type = "hardbreak"

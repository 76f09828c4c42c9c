import time

import click

from dream_tui.errors import DreamError
from dream_tui.text import one_line
from tests.evaluation import histories
from tests.evaluation.scoring import Score, dream_over, score


@click.command()
@click.option("--model", default="offline", show_default=True, help="The model to score.")
@click.option("--api-base", default="", help="The address of its server.")
@click.option("-v", "--verbose", is_flag=True, help="List what was missed, wrong or junk.")
@click.argument("names", nargs=-1, type=click.Choice(histories.names()))
def main(model: str, api_base: str, verbose: bool, names: tuple[str, ...]) -> None:
    """Dream over made-up, model-labelled histories, and score the memory that results."""
    total, tokens, cost, started = Score(), 0, 0.0, time.monotonic()
    click.echo(f"{model:20}" + "".join(f"{heading:>16}" for heading in total.shares()))
    for name in names or histories.names():
        history = histories.load(name)
        try:
            entries, run = dream_over(history, model, api_base)
        except DreamError as error:
            raise click.ClickException(str(error)) from None
        result = score(history, entries)
        total += result
        tokens += run["input_tokens"] + run["output_tokens"]
        cost += run["cost"] or 0
        _row(name, result)
        if verbose:
            _faults(result)
    _row("all", total)
    click.echo(f"{tokens:,} tokens, ${cost:.2f}, {time.monotonic() - started:.0f} s")


def _row(name: str, result: Score) -> None:
    cells = (f"{hits}/{of} {hits / of:.2f}" if of else "-" for hits, of in result.shares().values())
    click.echo(f"{name:20}" + "".join(f"{cell:>16}" for cell in cells))


def _faults(result: Score) -> None:
    for fault, labels in ("missed", result.missed), ("wrong", result.wrong):
        for label in labels:
            click.echo(f"  {fault} ({label.case}): {' and '.join(label.all)}")
    for entry in result.junk:
        click.echo(f"  junk: {one_line(entry)}")


if __name__ == "__main__":
    main()

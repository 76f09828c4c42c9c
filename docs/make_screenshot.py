"""`make screenshot`: save the demo's Patterns page as docs/screenshot.svg."""

import asyncio
import re
from pathlib import Path

from dream_tui.actions import demo
from dream_tui.actions.sessions import catch_up
from dream_tui.ui.app import DreamApp
from dream_tui.workspace import Workspace

SIZE = (140, 24)


async def photograph(workspace: Workspace) -> str:
    app = DreamApp(workspace, keep_catalog=False)
    async with app.run_test(size=SIZE) as pilot:
        await pilot.press("7")
        await pilot.pause(2)
        await pilot.press("j", "j")
        await pilot.pause(1)
        return app.export_screenshot(title="dream demo")


if __name__ == "__main__":
    with demo.throwaway_home() as workspace:
        catch_up(workspace)
        picture = asyncio.run(photograph(workspace))
    # Rich links to a web font, which viewers of a README do not fetch.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.S)
    picture = picture.replace("Fira Code, monospace", "'DejaVu Sans Mono', Menlo, Consolas, monospace")
    Path(__file__).with_name("screenshot.svg").write_text(re.sub(r"\n\s*\n", "\n", picture), encoding="utf-8")

"""Start the app."""

import gc
import os
import sys
from typing import Literal

from dream_tui.workspace import Workspace


def run(workspace: Workspace, read_only: bool) -> Literal["demo"] | None:
    """Gives "demo" if the user left for the demo."""
    gc.disable()  # Starting makes many objects that stay. The app collects again from its first frame on.
    sys.setswitchinterval(0.001)  # A key gets its turn sooner while a thread loads.
    try:
        from rich.console import Console

        from dream_tui.ui import process
        from dream_tui.ui.app import DreamApp

        depth = os.environ.get("TEXTUAL_COLOR_SYSTEM") or Console(force_terminal=True).color_system
        app = DreamApp(workspace, read_only, depth=depth)
        process.tolerate_stray_bytes()
        with process.restoring_terminal(app):
            wish = app.run()
    finally:
        gc.enable()
    if app.return_code:
        raise SystemExit(app.return_code)
    return wish

"""The process of a detached dream. `runs.start_detached` hands it the dream's lock."""

import gc
import os
import sys
from pathlib import Path

import msgspec

from dream_tui import storage
from dream_tui.actions import dreams
from dream_tui.dreaming.run.runs import Options
from dream_tui.dreaming.run.stopper import Stopper
from dream_tui.workspace import Workspace


def main(folder: str, run: str, lock: str, order: str) -> None:
    storage.held_locks.add(int(lock))
    stopper = Stopper()
    with stopper.listening():
        dreams.run_locked(
            Workspace(Path(folder)), run, msgspec.json.decode(order, type=Options), stopper, lambda _: None
        )
    os.close(int(lock))  # Python takes a while to exit.


if __name__ == "__main__":
    gc.set_threshold(50_000)  # Importing litellm makes many objects that stay.
    main(*sys.argv[1:])
    gc.freeze()  # Python would go through them all once more as it exits.

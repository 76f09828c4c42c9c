"""Usage: python -m tests.proof FOLDER [PART...]

The agents are installed into FOLDER once, and then run with loopback only. Each part has a home of its own.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.model_server import ModelServer
from tests.proof import delivery, traps, upgrade
from tests.proof.machine import Machine, fetch
from tests.proof.model import Model

PARTS = {"delivery": delivery.prove, "traps": traps.prove, "upgrade": upgrade.prove}
_INSIDE = "--inside"


def main(prefix, *parts):
    prefix = Path(prefix).resolve()
    if unknown := set(parts) - {*PARTS, _INSIDE}:
        sys.exit(f"There is no part {min(unknown)!r}. Use one of: {', '.join(PARTS)}.")
    if _INSIDE not in parts:
        fetch(prefix)
        again = [sys.executable, "-m", "tests.proof", prefix, _INSIDE, *parts]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    results = []
    for part in parts[1:] or PARTS:
        scratch = tempfile.TemporaryDirectory(prefix="dream-proof-", ignore_cleanup_errors=True)
        with scratch as home, closing(Machine(Path(home).resolve(), prefix, Model())) as machine:
            results += PARTS[part](machine, ModelServer())
    sys.exit(f"{results.count(False)} of {len(results)} checks failed." if False in results else 0)


main(*sys.argv[1:])

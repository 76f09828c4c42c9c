"""The doctor, in a process of its own. It may read every transcript, which must hold up neither keys nor quitting."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE

import msgspec

from dream_tui.actions.doctor.checks import Check, error
from dream_tui.text import one_line
from dream_tui.workspace import Workspace


async def examine(workspace: Workspace) -> list[Check]:
    command = [sys.executable, "-P", "-m", "dream_tui", "doctor", "--json", "--workspace", str(workspace.path)]
    doctor = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    try:
        output, complaint = await doctor.communicate()
    finally:
        if doctor.returncode is None:
            doctor.kill()
            await doctor.wait()
    if not output.startswith(b"["):
        return [error("doctor", one_line(complaint.decode(errors="replace")) or "It ended without an answer.")]
    return [Check(each["name"], each["status"], each["detail"], each["mend"]) for each in msgspec.json.decode(output)]

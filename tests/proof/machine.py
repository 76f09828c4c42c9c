"""A home folder in which dream and the real agents run, with nothing of the caller's environment but PATH."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

_NPM = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0", "opencode-ai@1.19.5")
_OPENCODE_2 = "@opencode/cli@2.2.5"
_PIP = "deepseek-harness-runtime-bin==0.2.1rc2"
_PROGRAMS = {
    "claude": "node_modules/@anthropic-ai/claude-code-*/claude",
    "codex": "node_modules/.bin/codex",
    "dsh": "python/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*",
    "gemini": "node_modules/.bin/gemini",
    "opencode": "node_modules/opencode-*-*/bin/opencode",
    "opencode2": "opencode2/node_modules/@opencode/cli-*/bin/opencode",
}
AGENTS = tuple(_PROGRAMS)
INSTALLED = tuple(agent for agent in AGENTS if agent != "opencode2")
"""One install serves both versions of opencode."""
_MAY_RUN_COMMANDS = {"claude": ["--allowedTools=Bash"], "gemini": ["--yolo"]}


def check(claim, holds):
    print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
    return holds


def fetch(prefix):
    for folder, packages in (prefix, _NPM), (prefix / "opencode2", [_OPENCODE_2]):
        if not (folder / "node_modules").exists():
            subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", folder, *packages], check=True)
    if not (prefix / "python").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
        subprocess.run([*pip, "--target", prefix / "python", _PIP], check=True)


class Machine:
    def __init__(self, home, prefix, model):
        self.home, self.model = home, model
        self.programs = {agent: min(prefix.glob(pattern)) for agent, pattern in _PROGRAMS.items()}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "none"},
            "models": {"any": {}},
        }
        opencode = {"model": "local/any", "enabled_providers": ["local"], "provider": {"local": provider}}
        self.environment = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "TMPDIR": str(home / "tmp"),  # Codex does not set up its sandbox in a home inside the temporary folder.
            "LANG": "C.UTF-8",
            "DSH_HOME": str(home / ".dsh"),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
            "MCP_CONNECTION_NONBLOCKING": "false",
            "npm_config_offline": "true",
            **{f"{vendor}_API_KEY": "none" for vendor in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI")},
            **{f"{vendor}_BASE_URL": model.url for vendor in ("ANTHROPIC", "DEEPSEEK", "GOOGLE_GEMINI")},
            **dict.fromkeys(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DSH_TELEMETRY_DISABLED"], "1"),
            **{f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")},
        }
        self.settings = {
            ".codex/config.toml": (
                'model_provider = "local"  # a comment to keep\n\n[analytics]\nenabled = false\n\n'
                "[features]\nplugins = false\n\n"
                f'[model_providers.local]\nname = "local"\nbase_url = "{model.url}/v1"\nenv_key = "OPENAI_API_KEY"\n'
            ),
            ".gemini/settings.json": (
                '{\n  // a comment to keep\n  "security": {"auth": {"selectedType": "gemini-api-key"}},\n'
                '  "privacy": {"usageStatisticsEnabled": false}\n}\n'
            ),
            # These two would attach the session's log to its requests.
            ".dsh/cordis.patch.yml": "".join(
                f"- id: {plugin}-deepseek\n  disabled: true\n" for plugin in ("session-log", "plugin-package-inventory")
            ),
        }
        (home / "tmp").mkdir()
        for name, text in self.settings.items():
            (home / name).parent.mkdir()
            (home / name).write_text(text)

    def project(self, name):
        folder = self.home / name
        self._run(["git", "init", "-q", folder], self.home)
        return folder

    def dream(self, folder, *arguments):
        return json.loads(self._run([sys.executable, "-m", "dream_tui", *arguments, "--json"], folder))

    def ask(self, agent, folder, prompt, commands=(), session=None):
        """Run one turn with these commands, and give the largest request that it made. Others only name the session."""
        arguments = {
            "claude": ["-p"],
            # Unless it is required, Codex sends its first request without waiting for the server.
            "codex": ["exec", "--dangerously-bypass-hook-trust", "-c", "mcp_servers.dream.required=true"],
            "dsh": ["--profile", "headless"],
            "gemini": ["-m", "gemini-2.5-pro"],
            "opencode": ["run"],
            "opencode2": ["run", *(["--session", session] if session else [])],
        }[agent]
        if agent == "opencode2":
            self._wait_for_mcp(folder)
        if commands:
            arguments += _MAY_RUN_COMMANDS.get(agent, [])
        self.model.requests.clear()
        self.model.commands = list(commands)
        self._run([self.programs[agent], *arguments, prompt], folder)
        return max(self.model.requests, key=len)

    def close(self):
        """End the background server that opencode 2 started in this home."""
        registration = self.home / ".local/state/opencode/service.json"
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(json.loads(registration.read_text())["pid"], signal.SIGKILL)
        registration.unlink(missing_ok=True)

    def _wait_for_mcp(self, folder):
        """opencode 2 sends its first request without waiting for the server."""
        if not (self.home / ".config/opencode/plugins/dream.js").exists():
            return
        deadline = time.monotonic() + 60
        command = [self.programs["opencode2"], "mcp", "list"]
        while "connected" not in self._run(command, folder) and time.monotonic() < deadline:
            time.sleep(1)

    def _run(self, command, folder):
        environment = self.environment | {"PWD": str(folder)}
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

PYTHON ?= python3
BIN := .venv/bin
PLATFORMS := x86_64-apple-darwin aarch64-apple-darwin x86_64-manylinux_2_28 aarch64-manylinux_2_28

.PHONY: run demo test bench eval prove screenshot snapshots lock

run: .venv/installed
	@$(BIN)/dream

demo: .venv/installed
	@$(BIN)/dream demo $(if $(MODEL),--model '$(MODEL)')

test: .venv/checks-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --dist worksteal

bench: .venv/installed
	$(BIN)/python -m tests.benchmarks

# Needs Linux, npm and bubblewrap. Runs the real agents against models on loopback. PART=delivery or PART=traps runs one.
prove: .venv/installed
	$(BIN)/python -m tests.proof $(or $(AGENTS),.venv/agents) $(PART)

eval: .venv/installed
	@$(BIN)/python -m tests.evaluation -v $(if $(MODEL),--model '$(MODEL)') $(if $(API_BASE),--api-base '$(API_BASE)')

screenshot: .venv/installed
	$(BIN)/python docs/make_screenshot.py

snapshots: .venv/checks-installed
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest -q tests/ui/test_layout.py

# Needs uv. Checks that the pinned set has wheels for each platform and Python.
lock:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev pyproject.toml -o constraints.txt
	@for platform in $(PLATFORMS); do for python in 3.11 3.12 3.13 3.14; do \
		uv pip compile -q --only-binary :all: --python-platform $$platform --python-version $$python \
			--extra dev -c constraints.txt pyproject.toml >/dev/null || exit; echo "$$platform, Python $$python"; \
	done; done

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dream-tui needs Python 3.11 or newer: make PYTHON=python3.12")'
	@echo "Setting up .venv (once)..." >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e . >&2
	@touch $@

.venv/checks-installed: .venv/installed
	@$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev]' >&2
	@touch $@

# Every target sets up what it needs in .venv. Pass options as in: make study ARGS="--minutes 1"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: study test test-all lint docs bench chromium firefox node

study: .venv/has-train
	$(BIN)/duwang study $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-all: .venv/has-dev .venv/has-ray .venv/has-test-model docs chromium firefox node
	$(BIN)/pytest -m slow --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet --conf-dir docs . build/site
	@cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html"

bench: .venv/has-bench
	$(BIN)/python benchmarks/run.py $(ARGS)

chromium: .venv/has-dev
	@command -v "$${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

# Optional: without it, its tests are skipped.
firefox:
	@command -v "$${FIREFOX:-firefox-esr}" || command -v firefox \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends firefox-esr; } \
	|| echo "There is no Firefox, so its tests will be skipped"

node:
	@command -v npm \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq nodejs npm; } \
	|| { echo "The JavaScript example needs Node.js and npm; install them"; false; }
	cd examples/javascript && npm ci --no-audit --no-fund

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; the first time takes a few minutes"
	$(INSTALL) ".[train,web,$*]"
	@touch $@

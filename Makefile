# Needs Python 3.11, 3.12 or 3.13. To choose one: make book PYTHON=/path/to/python
# To pass options on: make book ARGS="--profile paper"

SUPPORTED = import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(SUPPORTED)' 2>/dev/null && echo $$name && break; done)
BIN = .venv/bin
INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.txt

.PHONY: book read test test-book test-awkward test-students bench pins

book: .venv/book-installed
	$(BIN)/ids-book build $(ARGS)

read: .venv/read-installed
	PYTHONPATH=. $(BIN)/jupyter-book build . --all -W --keep-going -q

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 $(ARGS)
	$(MAKE) test-book

# Every page, from an empty cache. With no data and no download, each takes simulated flows.
test-book: .venv/book-installed
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		IDS_CACHE="$$scratch/cache" $(BIN)/ids-book build --offline --data "$$scratch/data" --out "$$scratch/out"

# Every page on flows of awkward shapes, and a page of each study on each of the field's layouts. Too long for CI.
test-awkward: .venv/dev-installed
	$(BIN)/pytest tests/pages/awkward_pages.py $(ARGS)

# Every student notebook, with each of its checks. Too long for CI.
test-students: .venv/dev-installed
	$(BIN)/pytest tests/pages/student_pages.py $(ARGS)

# Needs RT-IoT2022 and Debian's weka package. PyTorch is installed as a peer, for this target alone.
bench: .venv/dev-installed
	$(BIN)/python -m pip install --quiet --constraint requirements.txt pytorch-tabnet==4.1.0
	$(BIN)/python -m benchmarks $(ARGS)

# After a change to the dependencies in pyproject.toml. ARGS=--upgrade moves every pin.
pins: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra dev --extra cluster \
		--no-annotate --custom-compile-command "make pins" --output-file requirements.txt $(ARGS)

$(BIN)/uv:
	@"$(PYTHON)" -c '$(SUPPORTED)' 2>/dev/null || { \
		echo "This needs Python 3.11, 3.12 or 3.13. Install one, or name it: make book PYTHON=/path/to/python"; exit 1; }
	"$(PYTHON)" -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt uv

.venv/read-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --group read
	@touch $@

.venv/book-installed: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing the pinned packages in .venv"
	$(INSTALL) --compile-bytecode --editable .
	@touch $@

.venv/dev-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable ".[dev,cluster]"
	@touch $@ .venv/book-installed

PYTHON ?= python3
BIN := .venv/bin
TEST_MODELS := .venv/test-models

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/emanata demo -o emanata-demo

test: .venv/installed-dev $(TEST_MODELS)/face_landmarker.task
	EMANATA_MODELS=$(abspath $(TEST_MODELS)) $(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The PyTorch release that we test with goes in first, so that nothing pulls in another.
.venv/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install torch==2.13.0
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -e ".[dev]"
	touch $@

$(TEST_MODELS)/face_landmarker.task: | .venv/installed
	$(BIN)/python tests/fetch_face_model.py $@

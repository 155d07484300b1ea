# Each target sets itself up from Python 3.11 or later, with the pinned requirements.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready
# Many tests wait for a server or a child process, so one more worker than cores keeps the cores busy.
PYTEST := "$(BIN)/pytest" -q -n $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist worksteal

.PHONY: demo test test-slow lint setup docs

demo: $(READY)
	@PATH="$(BIN):$$PATH" bash examples/handbook/demo.sh

test: $(READY)
	$(PYTEST) -m "not slow and not rig"

test-slow: $(READY)
	$(PYTEST) -m "slow and not rig"

lint: $(READY)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

docs: $(READY)
	"$(BIN)/python" -m ragas_action.metrics.schema > docs/ragas.schema.json
	"$(BIN)/python" docs/reference.py > docs/reference.md

setup: $(READY)

$(READY): pyproject.toml requirements/all.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --require-hashes -r requirements/uv.txt
	"$(BIN)/uv" pip install --quiet --python .venv --compile-bytecode --constraints requirements/all.txt \
		--editable '.[bedrock,evalhub,vertex]' --group dev
	touch $@

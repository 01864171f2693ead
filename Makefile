PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint

setup: .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	touch $@

demo: setup
	mkdir -p outputs/demo
	$(BIN)/svmsle train data_sample/reviews.csv outputs/demo/model.npz
	$(BIN)/svmsle explain data_sample/new_reviews.csv outputs/demo/model.npz outputs/demo/explanations.html
	$(BIN)/python -m svmsle.run +experiment=sample hydra.run.dir=outputs/demo
	@echo "Open outputs/demo/explanations.html and outputs/demo/report.html in a browser."

test: setup
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint api

setup: .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	touch $@

demo: setup
	mkdir -p outputs/demo
	$(BIN)/svmsle train data_sample/survey.csv outputs/demo/codes.npz --multi-label
	$(BIN)/svmsle explain data_sample/survey.csv outputs/demo/codes.npz outputs/demo/evidence.html
	$(BIN)/svmsle count data_sample/survey.csv --multi-label --by wave --group-column person --output outputs/demo/counts.html
	$(BIN)/svmsle train data_sample/shop_reviews.csv outputs/demo/model.npz \
		--text-column title --text-column text --label-column stars --ordinal
	$(BIN)/svmsle explain data_sample/new_shop_reviews.csv outputs/demo/model.npz outputs/demo/explanations.html
	$(BIN)/svmsle themes data_sample/shop_reviews.csv outputs/demo/model.npz outputs/demo/themes.html --by product
	$(BIN)/python -m svmsle.run +experiment=sample executor=serial hydra.run.dir=outputs/demo
	@echo "Open evidence.html, counts.html, explanations.html, themes.html and report.html, in outputs/demo, in a browser."

test: setup
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

api: setup
	$(BIN)/python docs/build_api.py > docs/api.md

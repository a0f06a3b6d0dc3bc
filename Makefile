PYTHON ?= python3
PORT ?= 8000

.PHONY: run setup test check bench

run: setup
	.venv/bin/python manage.py serve --port $(PORT)

setup: .venv/installed
	@echo "Loading the kernels. The first time, this compiles them, which takes a few minutes."
	.venv/bin/python manage.py warm_up

test: setup
	.venv/bin/python -m pytest

check: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks

.venv/installed: requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -r requirements.txt
	touch $@

# The peers stay out of the product's own environment.
.venv-bench/installed: requirements.txt benchmarks/requirements.txt
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet -r requirements.txt -r benchmarks/requirements.txt
	touch $@

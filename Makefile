PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.14 --no-header --no-annotate

.PHONY: setup demo test test-quick test-deployments test-wheel lint bench airflow docs lock

setup: .venv/installed

# The closing build, of a tiny shop, compiles the kernels and proves the installation.
.venv/installed: requirements.lock pyproject.toml setup.py conf/spark-defaults.conf \
		pipelines/spark/launch.py pipelines/spark/class_archive.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) --python .venv -r requirements.lock -e .
	$(BIN)/python -m pipelines.spark.launch
	$(BIN)/python -m compileall -q gotogether pipelines seal bunca
	rm -rf .venv/trial
	$(BIN)/gotogether build --warehouse .venv/trial --set sample.scale=0.2 > /dev/null
	rm -rf .venv/trial
	touch $@

.venv-airflow/installed: airflow_dags/requirements.lock | setup
	$(PYTHON) -m venv --without-pip .venv-airflow
	$(INSTALL) --python .venv-airflow -r $<
	touch $@

# For tests/deployments: an S3 server, and Java 21, which many clusters have.
.venv-tools/installed:
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv-tools -c conda-forge seaweedfs openjdk=21
	touch $@

demo: setup
	$(BIN)/gotogether build --category kitchen
	$(BIN)/gotogether show stand mixer --limit 3

test: setup
	$(BIN)/pytest

test-quick: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not spark" -n auto --dist worksteal

# Airflow, a standalone cluster with the built wheel, S3 and MLflow servers, and a site's install.
test-deployments: setup .venv-airflow/installed .venv-tools/installed
	$(BIN)/pytest tests/deployments

# The demo from the built wheel, without the lock file. RESOLUTION=lowest-direct tries the lower
# bounds, and PYTHON another Python.
RESOLUTION ?= highest
test-wheel: setup
	rm -rf .venv-wheel build
	$(BIN)/uv venv --quiet --python $(PYTHON) .venv-wheel
	$(BIN)/uv build --quiet --wheel --python .venv-wheel --out-dir .venv-wheel/dist
	$(BIN)/uv pip compile --quiet --python .venv-wheel --resolution $(RESOLUTION) pyproject.toml \
		-o .venv-wheel/versions.txt
	$(INSTALL) --python .venv-wheel -c .venv-wheel/versions.txt .venv-wheel/dist/*.whl
	cd .venv-wheel && bin/gotogether build --category kitchen && bin/gotogether show stand mixer --limit 3

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python benchmarks/pipeline.py $(ARGS)

# Not `airflow standalone`, whose log servers listen on every interface.
airflow: setup .venv-airflow/installed
	. airflow_dags/local.env && airflow db migrate && trap 'kill 0' INT TERM && \
	{ airflow api-server & airflow dag-processor & airflow scheduler --skip-serve-logs & wait; }

docs: setup
	$(BIN)/python -m pipelines.reference > docs/config.md

lock: setup
	$(LOCK) --all-extras pyproject.toml -o requirements.lock
	$(LOCK) --group site -c requirements.lock -o requirements-site.lock
	$(LOCK) airflow_dags/requirements.in -o airflow_dags/requirements.lock

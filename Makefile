PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo bench lint format lock
.PHONY: test test-slow test-browser test-models test-install test-cluster test-conda test-interruptions

setup: $(INSTALLED)

# TORCH=cpu or TORCH=cuda chooses the build of torch, in an existing installation too.
.PHONY: $(if $(TORCH),$(INSTALLED))

$(INSTALLED): envs/requirements.lock pyproject.toml
	@$(PYTHON) envs/install.py "$(TORCH)"
	touch $@

demo: setup
	$(BIN)/hideseek demo --cores $(CORES) $(if $(SCENES),--config demo_scenes=$(SCENES))

bench: setup
	$(BIN)/python benchmarks/speed.py --cores $(CORES) $(ARGS)

test: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(CORES) --dist loadfile

test-slow: setup
	$(BIN)/pytest -m slow

test-browser: setup
	$(BIN)/pytest -m browser

test-models: setup
	$(BIN)/pytest -m pretrained

test-install: setup
	$(BIN)/pytest -m installed

test-cluster: setup
	bash tests/with_slurm.sh $(BIN)/pytest -m cluster tests/test_cluster.py

test-conda: setup
	$(BIN)/pytest -m conda

# On Linux, in a namespace where the tests may mount a small disk.
test-interruptions: setup
	$(if $(shell command -v unshare),unshare --map-root-user --mount) $(BIN)/pytest -m interruptions

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/snakemake --lint --config recipe=editorial

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

lock:
	PYTHON=$(PYTHON) bash envs/lock.sh

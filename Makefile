# `make test` needs Python 3.10 or later and a Rust toolchain; it installs the rest into .venv.
PYTHON ?= python3
BIN := .venv/bin
TOPIC ?= parser
# The tests that compare the kernels with independent answers.
ORACLES := $(wildcard $(patsubst %,tests/*/test_%.py,*enumeration em em_dense fragments fragments_in_blocks latent maxent \
	parser_long prefix_readings))
CHECKED := PYTHONPATH=$(CURDIR)/python $(BIN)/pytest -q

.PHONY: test suite checked quick install develop lint format docs oldest notices benchmark namespaces

test: suite checked lint docs

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q "pip>=25.1"
	$(BIN)/pip install -q --group dev
	touch $@

# Tests and benchmarks run on the release wheel, as users do.
install: .venv/ready
	rm -rf dist
	$(BIN)/maturin build --release --locked -i $(BIN)/python -o dist
	$(BIN)/pip install -q --force-reinstall --no-deps dist/*.whl
	$(BIN)/pip install -q dist/*.whl

suite: install
	$(BIN)/pytest -q -n auto
	cargo test --locked

# An incremental build with debug assertions and overflow checks, into python/pcfgrs.
develop: .venv/ready
	VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop --locked --profile checked --skip-install

checked: develop
	$(CHECKED) -n auto $(ORACLES)

quick: develop
	$(CHECKED) $(or $(wildcard tests/$(TOPIC)),$(wildcard tests/*/test_$(TOPIC).py),$(error No tests match TOPIC=$(TOPIC)))

lint: install
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --locked --all-targets --features python -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest pcfgrs._core

format: .venv/ready
	cargo fmt
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: install
	$(BIN)/mkdocs build --strict --quiet

# The examples, with every library at its declared minimum. Those have wheels up to Python 3.11.
oldest: install
	$(PYTHON) -m venv --without-pip target/oldest
	sed -n '/^dependencies/p; /^\[project.optional/,/^$$/p' pyproject.toml | grep -o '"[^"]*>=[^"]*"' \
		| tr -d '"' | sed 's/>=/==/' > target/oldest/minimums.txt
	$(BIN)/pip --python target/oldest install -q --no-compile -r target/oldest/minimums.txt pytest pytest-xdist hypothesis
	$(BIN)/pip --python target/oldest install -q --force-reinstall --no-deps dist/*.whl
	target/oldest/bin/python -m pytest -q -n auto tests/project/test_docs.py -k "not shell"

# After a change of crates. It needs `cargo install --locked cargo-bundle-licenses`.
# Some crates are published without their licence. Its text is then copied by hand from the crate's
# repository, and --previous keeps it until that crate's version changes.
notices:
	cargo bundle-licenses --features python --prefer MIT --format toml \
		--previous THIRD-PARTY-LICENSES.toml --output THIRD-PARTY-LICENSES.toml

benchmark: install
	$(BIN)/pip install -q --group benchmark
	$(BIN)/python benchmarks/run.py $(TOPICS)

# A Dask job across network namespaces, with a worker killed midway. It needs Linux and iproute2.
namespaces: install
	unshare --map-root-user --net --mount --pid --fork --kill-child --mount-proc \
		$(BIN)/python tests/cluster/namespaces.py

include platforms.mk

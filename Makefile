PYTHON ?= python3
UV_VERSION := 0.13.15
# These run on PYTHON, and the next on the Python of requirements/python.conda.
ENVS := demo dev importer kolla kolla18 nova nova29 walkthrough watcher
NEW_ENVS := ansible api kolla22 osism
# Compiling all of the ansible bundle takes far longer than compiling what is used.
LAZY_ENVS := api importer kolla kolla18 kolla22 osism walkthrough
# Nova 29 does not work with the newest releases of its dependencies.
NOVA29_DATE := 2025-03-01T00:00:00Z
# The release of pip that ansible-test asks for, and those of its tests that install tools.
SANITY_PIP := 24.2
SANITY_TESTS := ansible-doc import import.plugin pep8 pylint runtime-metadata validate-modules yamllint
DEBIAN_PACKAGES := bubblewrap chromium debian-archive-keyring e2fsprogs fakeroot gcc git iproute2 mmdebstrap \
	openssh-client procps prometheus python3-dev python3-venv qemu-system-x86 qemu-utils uidmap xfsprogs

UV := .venv/uv/bin/uv
COLLECTION := .cache/collections/ansible_collections/novatune/compute
DEMO := .cache/demo

export UV_PYTHON_DOWNLOADS := never
export UV_CACHE_DIR ?= $(CURDIR)/.cache/uv
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.cache/collections
export ANSIBLE_HOME := $(CURDIR)/.cache/ansible
export ANSIBLE_REMOTE_TMP := $(CURDIR)/.cache/ansible/tmp
# Kolla's group names have hyphens.
export ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS := ignore
export PYTHONWARNINGS := ignore:DSA is deprecated
# Without cached bytecode, each start of Ansible or Nova compiles it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test quick test-fallback test-kolla bench format docs lock system-deps clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile

demo: .venv/demo/.installed $(COLLECTION) ## Configure the example cloud offline, in .cache/demo
	rm -rf $(DEMO)
	cp -R inventory-example $(DEMO)
	.venv/demo/bin/ansible-playbook -i $(DEMO)/hosts.yml novatune.compute.configure </dev/null

test: .venv/dev/.installed $(COLLECTION) ## Run all that this machine can; SUITES="a b" picks, REQUIRE_ALL=1 fails on a missing tool
	.venv/dev/bin/python -m tests.suites $(if $(filter-out 0,$(REQUIRE_ALL)),--require-all) $(SUITES)

quick: ## The inner loop: ruff, mypy and the unit tests
	@$(MAKE) --no-print-directory test SUITES="ruff mypy unit"

test-fallback: .venv/dev/.installed $(COLLECTION) ## Boot trials that fail, and hand-written kernel arguments, under QEMU; too slow for CI
	.venv/dev/bin/pytest -q tests/guest

test-kolla: .venv/dev/.installed .venv/walkthrough/.installed $(COLLECTION) ## The Kolla-Ansible walk-through, on a QEMU guest with Docker; too slow for CI
	.venv/dev/bin/pytest -q tests/kolla

bench: .venv/dev/.installed .venv/api/.installed .venv/nova/.installed .venv/watcher/.installed $(COLLECTION) ## Measure configure, rollout, the scheduler plugin and rebalance; TRACE=FILE replays that CPU trace
	.venv/dev/bin/python -m benchmarks.scale
	.venv/dev/bin/python -m benchmarks.overlays
	.venv/dev/bin/python -m benchmarks.rollout
	.venv/dev/bin/python -m benchmarks.drain_check
	.venv/nova/bin/python -m benchmarks.speed
	.venv/watcher/bin/python -m benchmarks.placement $(if $(TRACE),--trace $(TRACE))
	.venv/watcher/bin/python -m benchmarks.placement $(if $(TRACE),--trace $(TRACE)) --fill 0.8

format: .venv/dev/.installed ## Let ruff fix and format
	.venv/dev/bin/ruff check --fix-only --quiet
	.venv/dev/bin/ruff format --quiet

docs: .venv/dev/.installed ## Write the example's surveys, the spec of the role plan, the generated pages of docs/reference, and each role's README and metadata
	.venv/dev/bin/python -m tests.support.example_state
	.venv/dev/bin/python -m tests.support.plan_spec > roles/plan/meta/argument_specs.yml
	.venv/dev/bin/python -m tests.support.variables_page > docs/reference/variables.md
	.venv/dev/bin/python -m tests.support.findings_page > docs/reference/findings.md
	.venv/dev/bin/python -m tests.support.parameters_page > docs/reference/parameters.md
	.venv/dev/bin/python -m tests.support.role_pages

lock: $(addprefix lock-,$(ENVS) $(NEW_ENVS)) ## Pin requirements/*.in again; UPGRADE=1 moves to newer releases

lock-%: $(UV)
	$(UV) pip compile --quiet --universal --no-header --no-annotate \
		--python-version $(if $(filter $*,$(NEW_ENVS)),3.13,3.11) \
		$(if $(filter $*,nova29),--exclude-newer $(NOVA29_DATE)) \
		$(if $(UPGRADE),--upgrade) requirements/$*.in -o requirements/$*.txt

system-deps: ## As root on Debian: install what the sandbox and guest suites need
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $(DEBIAN_PACKAGES)

clean: ## Remove the tools, caches and test output
	rm -rf .venv .cache

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or later is needed: make PYTHON=/path/to/python3"; exit 1; }
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

.venv/%/.installed: requirements/%.txt | $(UV)
	$(UV) venv --quiet --clear --python .venv/$(if $(filter $*,$(NEW_ENVS)),python,uv)/bin/python .venv/$*
	$(UV) pip sync --quiet $(if $(filter $*,$(LAZY_ENVS)),,--compile-bytecode) --python .venv/$*/bin/python $<
	touch $@

$(NEW_ENVS:%=.venv/%/.installed): .venv/python/.installed

# Wheels of the tools that ansible-test pins, so that it can run with no network.
.venv/sanity/.installed: .venv/dev/.installed
	rm -rf $(@D)
	.venv/uv/bin/pip download --quiet --disable-pip-version-check --no-deps --dest $(@D) pip==$(SANITY_PIP) \
		$(foreach test,$(SANITY_TESTS),-r .venv/dev/lib/*/site-packages/ansible_test/_data/requirements/sanity.$(test).txt)
	touch $@

.venv/%/.installed: requirements/%.conda
	@command -v micromamba >/dev/null || { echo "micromamba is needed for $<: see CONTRIBUTING.md"; exit 1; }
	rm -rf .venv/$*
	micromamba create --quiet --yes --root-prefix $(CURDIR)/.cache/mamba --prefix $(CURDIR)/.venv/$* \
		--override-channels --channel conda-forge --file $<
	touch $@

# Links to the parts, since a link to the checkout from inside it would be a loop.
$(COLLECTION):
	mkdir -p $@
	for part in galaxy.yml meta playbooks plugins roles; do ln -s ../../../../../$$part $@/$$part; done

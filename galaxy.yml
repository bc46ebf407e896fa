---
namespace: novatune
name: compute
version: 0.1.0
readme: README.md
authors:
  - The novatune maintainers
description: >-
  Tune OpenStack compute hosts under Kolla-Ansible and OSISM from their real hardware: nested KVM,
  reserves, pinned cores, hugepages, local SSDs, flavors, load-aware scheduling and rolling changes.
# A placeholder, on a reserved domain. Galaxy requires a repository, and we have no public one.
repository: https://example.invalid/novatune.compute
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - linux
  - openstack
  - nova
  - numa
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - benchmarks
  - conftest.py
  - inventory-example/state/capacity.json
  - inventory-example/state/nomad
  - inventory-example/state/plan.json
  - inventory-example/state/report.html
  - inventory-example/state/verify.json
  - molecule
  - pyproject.toml
  - requirements
  - roles/*/dist
  - tests

---
namespace: novatune
name: compute
version: 0.1.0
readme: README.md
authors:
  - The novatune maintainers
description: >-
  Tune OpenStack compute hosts under Kolla-Ansible and OSISM from their real hardware: nested KVM,
  reserves, pinned cores, hugepages and load-aware scheduling.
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
  - .ansible
  - .ansible-lint
  - .cache
  - .ci
  - .gitignore
  - .venv
  - .yamllint
  - "*.tar.gz"
  - Makefile
  - benchmarks
  - conftest.py
  - molecule
  - pyproject.toml
  - requirements
  - tests

--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Put the load-aware filter and weigher on the scheduler hosts
  standalone: false

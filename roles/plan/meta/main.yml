--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Derive and check each host's tuning
  standalone: false

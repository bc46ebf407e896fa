--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Set hugepages, isolation and further kernel arguments
  standalone: false

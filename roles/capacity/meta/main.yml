--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Say how many hosts each of Nova's aggregates needs
  standalone: false

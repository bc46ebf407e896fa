--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Move guests off hot hosts
  standalone: false

--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Switch kernel samepage merging on or off
  standalone: false

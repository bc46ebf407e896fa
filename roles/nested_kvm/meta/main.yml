--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Switch nested virtualisation on or off
  standalone: false

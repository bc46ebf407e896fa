--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Save each host's hardware, boot state and guests
  standalone: false

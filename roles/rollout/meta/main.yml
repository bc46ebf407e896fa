--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Take a host through drain, change, reboot and check
  standalone: false

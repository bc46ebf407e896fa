--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Add the scheduler filters, weighers and volumes that the plan needs
  standalone: false

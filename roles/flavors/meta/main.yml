--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Create the aggregates and flavors of the plan, and set image properties
  standalone: false

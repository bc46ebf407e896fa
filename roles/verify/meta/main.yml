--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Compare what the hosts, Placement and Prometheus have with the plan
  standalone: false

--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Write the Prometheus rules that feed the load-aware scheduler
  standalone: false

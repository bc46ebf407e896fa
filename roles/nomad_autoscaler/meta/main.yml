--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Deploy the Nomad Autoscaler and its policies
  standalone: false

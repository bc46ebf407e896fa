--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Write each host's reserves, CPU sets and hugepages for Kolla
  standalone: false

--- # Written by `make docs` from meta/argument_specs.yml.
galaxy_info:
  description: Give Nova a file system on local disks
  standalone: false

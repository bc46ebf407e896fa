---
argument_specs:
  main:
    short_description: Create the aggregates and flavors of the plan, and set image properties
    description:
      - Reaches OpenStack's API from the controller, with C(openstack.cloud) and C(clouds.yaml).
      - Its intent is specified by the role C(novatune.compute.plan), and it needs a saved survey.
    options: {}

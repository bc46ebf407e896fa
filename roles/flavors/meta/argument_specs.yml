---
argument_specs:
  main:
    short_description: Create the aggregates and flavors of the plan, and set image properties
    description:
      - Reaches OpenStack's API from the controller, with C(openstack.cloud) and C(clouds.yaml).
      - It takes the variables of the role C(plan), and needs a saved survey.
    options: {}

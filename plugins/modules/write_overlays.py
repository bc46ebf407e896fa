DOCUMENTATION = r"""
module: write_overlays
short_description: Write our blocks into Kolla's overlays (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  service:
    description: Whose overlays to write.
    type: str
    required: true
    choices: [nova-compute, nova-scheduler, prometheus]
"""

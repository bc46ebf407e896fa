DOCUMENTATION = r"""
module: flavor_work
short_description: Plan the aggregates, flavors and image properties (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

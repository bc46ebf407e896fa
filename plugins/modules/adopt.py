DOCUMENTATION = r"""
module: adopt
short_description: Write the variables that reproduce what the hosts run (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

DOCUMENTATION = r"""
module: configure
short_description: Plan once, and write all of Kolla's files (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

DOCUMENTATION = r"""
module: verify_targets
short_description: Say which hosts are to be read, and for what (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

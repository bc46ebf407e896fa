DOCUMENTATION = r"""
module: host_module
short_description: Run a module on a host, and show progress meanwhile (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

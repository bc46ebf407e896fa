DOCUMENTATION = r"""
module: host_jobs
short_description: Hand each host its part of the plan (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

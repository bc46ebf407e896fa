DOCUMENTATION = r"""
module: plan
short_description: Print the plan and write plan.json (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

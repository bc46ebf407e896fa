DOCUMENTATION = r"""
module: survey_targets
short_description: Find the schedulers that need no survey (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

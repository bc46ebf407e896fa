DOCUMENTATION = r"""
module: save_surveys
short_description: Save the surveys just taken (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

DOCUMENTATION = r"""
module: nomad_render
short_description: Write the Nomad Autoscaler's job and policies for review (internal)
extends_documentation_fragment: novatune.compute.common.internal
"""

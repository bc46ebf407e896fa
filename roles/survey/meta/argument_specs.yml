---
argument_specs:
  main:
    short_description: Save each host's hardware and boot state
    description:
      - Changes nothing on the host, and writes C(survey/HOST.json) in the state folder.
    options:
      novatune_sysroot:
        type: raw
        description: >-
          Read only files under this folder, such as an unpacked sosreport, and not the live host.
          A host that has it set is never tuned.

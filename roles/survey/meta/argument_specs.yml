---
argument_specs:
  main:
    short_description: Save each host's hardware, boot state and guests
    description:
      - Changes nothing on the host, and writes C(survey/) and C(guests/) in the state folder.
    options:
      novatune_sysroot:
        type: raw
        description: >-
          Read only files under this folder, such as an unpacked sosreport, and not the live host.
          A host that has it set is never tuned.

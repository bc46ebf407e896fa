---
clouds:
  admin:
    auth: {password: admin-password}
  wrong-password:
    auth: {password: forgotten-password}
  system-scope:
    auth: {password: admin-password}
  no-admin:
    auth: {password: member-password}

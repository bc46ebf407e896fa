---
# As under OSISM, the passwords are in secure.yml.
clouds:
  admin:
    auth: &admin
      auth_url: http://198.51.100.10:5000/v3
      username: admin
      user_domain_name: Default
      project_name: admin
      project_domain_name: Default
  no-password:
    auth: *admin
  wrong-password:
    auth: *admin
  system-scope:
    auth:
      auth_url: http://198.51.100.10:5000/v3
      username: admin
      user_domain_name: Default
      system_scope: all
  no-admin:
    auth:
      auth_url: http://198.51.100.10:5000/v3
      username: member
      user_domain_name: Default
      project_name: admin
      project_domain_name: Default

---
# A cloud that Kolla deployed before any tuning. It has Nova and Prometheus, and no load balancer.
kolla_base_distro: debian
docker_registry: ""
docker_namespace: assembled
openstack_tag: "2025.1"
network_interface: api
kolla_internal_vip_address: "{{ hostvars.ctl1.ansible_host }}"

enable_openstack_core: false
enable_fluentd: false
enable_haproxy: false
enable_mariadb: false
enable_memcached: false
enable_proxysql: false
enable_rabbitmq: false
enable_nova: true
enable_nova_ssh: false
nova_console: none
enable_prometheus: true
enable_prometheus_blackbox_exporter: false
enable_prometheus_cadvisor: false
enable_prometheus_libvirt_exporter: false
enable_prometheus_openstack_exporter: false

# The other services run beside the guests, and have their accounts and endpoints.
keystone_internal_fqdn: "{{ beside_address }}"
keystone_external_fqdn: "{{ beside_address }}"
glance_internal_fqdn: "{{ beside_address }}"
database_address: "{{ beside_address }}"
use_preconfigured_databases: true
use_common_mariadb_user: true
database_user: openstack
rpc_transport_url: "rabbit://guest:guest@{{ beside_address }}:5672//"
notify_transport_url: "{{ rpc_transport_url }}"
nova_cell_rpc_transport_url: "{{ rpc_transport_url }}"
nova_cell_notify_transport_url: "{{ rpc_transport_url }}"
nova_ks_services: []
nova_ks_users: []
nova_ks_user_roles: []

# The hosts are emulated, and slow.
nova_compute_virt_type: qemu
openstack_service_workers: 1
enable_container_healthchecks: false
docker_client_timeout: 900
kolla_ansible_setup_gather_subset: ["!all", network]
# Mitogen would look for a host's python3.13 on localhost too.
ansible_python_interpreter: /usr/bin/python3

# Each stage is an image of the same name. The context is the folder `docker` of Kolla's package.
# Nothing here can use RUN, since the engine that builds these starts no container.
FROM root AS base
# Kolla cannot compare a container whose image has no label.
LABEL description="Assembled from the packages of Debian 13"
ENV LANG=C.UTF-8 KOLLA_BASE_DISTRO=debian
ENV PATH=/var/lib/kolla/venv/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENTRYPOINT ["dumb-init", "--single-child", "--"]
CMD ["kolla_start"]

FROM base AS kolla-toolbox
COPY kolla-toolbox/ansible.cfg /etc/ansible/
COPY kolla-toolbox/extend_start.sh /usr/local/bin/kolla_extend_start
# Kolla reads all that the toolbox prints as JSON.
ENV ANSIBLE_DEPRECATION_WARNINGS=false PYTHONWARNINGS=ignore
USER ansible

FROM base AS nova-libvirt
COPY nova/nova-libvirt/extend_start.sh /usr/local/bin/kolla_extend_start

FROM base AS nova-base
COPY nova/nova-base/extend_start.sh /usr/local/bin/kolla_extend_start

FROM nova-base AS nova-api
COPY nova/nova-api/extend_start.sh /usr/local/bin/kolla_nova_extend_start

FROM nova-base AS nova-conductor
COPY nova/nova-conductor/extend_start.sh /usr/local/bin/kolla_nova_extend_start
USER nova

FROM nova-base AS nova-scheduler
USER nova

FROM nova-base AS nova-compute
COPY nova/nova-compute/extend_start.sh /usr/local/bin/kolla_nova_extend_start
USER nova

FROM base AS prometheus-server
COPY prometheus/prometheus-base/extend_start.sh /usr/local/bin/kolla_extend_start
USER prometheus

FROM prometheus-server AS prometheus-node-exporter

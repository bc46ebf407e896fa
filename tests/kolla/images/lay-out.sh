#!/usr/bin/env bash
# Runs in a copy of the Debian root, and gives it the users, paths and scripts of Kolla's images.
# /mnt/kolla is the folder `docker` of Kolla's package, and /mnt/collections has Ansible's.
set -euo pipefail
venv=/var/lib/kolla/venv

groupadd --gid 42400 kolla
for user in ansible:42401 nova:42436 prometheus:42472; do
  name=${user%:*} id=${user#*:}
  if id "$name" >/dev/null 2>&1; then userdel "$name"; fi
  getent group "$name" >/dev/null && groupdel "$name"
  groupadd --gid "$id" "$name"
  useradd --uid "$id" --gid "$id" --groups kolla --home-dir "/var/lib/$name" "$name"
  rm -rf "/var/lib/$name"
  install -d -o "$name" -g "$name" "/var/lib/$name"
done
install -d -g kolla -m 2775 /var/log/kolla

cd /mnt/kolla
for script in start.sh set_configs.py copy_cacerts.sh install_projects.sh httpd_setup.sh; do
  install "base/$script" "/usr/local/bin/kolla_${script%.*}"
done
install kolla-toolbox/kolla_toolbox.sh /usr/local/bin/kolla_toolbox
install nova/nova-libvirt/kolla_nova_libvirt_start.sh /usr/local/bin/kolla_nova_libvirt_start
install -m 440 base/sudoers /etc/sudoers
install -m 440 nova/nova-base/nova_sudoers /etc/sudoers.d/
touch /usr/local/bin/kolla_nova_extend_start
# kolla_start would rebuild the trust store each time, which takes an emulated host a minute.
ln -sf /bin/true /usr/sbin/update-ca-certificates
# kolla_httpd_setup reads these, though uWSGI serves the API.
install -D /dev/null /etc/apache2/envvars
echo LANG=C.UTF-8 > /etc/default/locale

# Nova's programs are console scripts in a virtual environment, as pip would leave them.
python3 -m venv --without-pip --system-site-packages "$venv"
"$venv/bin/python3" - <<'END'
import sys
from importlib.metadata import distribution
from pathlib import Path

for script in distribution("nova").entry_points.select(group="console_scripts"):
    path = Path(sys.executable).with_name(script.name)
    lines = ["import sys", f"from {script.module} import {script.attr}", f"sys.exit({script.attr}())"]
    path.write_text("\n".join([f"#!{sys.executable}", *lines, ""]))
    path.chmod(0o755)
END
rm -r /etc/nova/nova.conf /etc/nova/policy.d
chown -R root: /etc/nova
chmod -R a+rX /etc/nova

# Debian's uWSGI has HTTP as a plugin. Kolla's first request comes while the API is still starting.
cat > "$venv/bin/uwsgi" <<'END'
#!/bin/sh
exec /usr/bin/uwsgi-core --plugins corerouter,http --http-timeout 600 --ini "$@"
END
chmod +x "$venv/bin/uwsgi"

# libvirt would spend a minute on probing this emulator too.
rm /usr/bin/qemu-system-i386

mkdir -p /opt/prometheus /opt/node_exporter /data
ln -s /usr/bin/prometheus /opt/prometheus/prometheus
ln -s /usr/bin/prometheus-node-exporter /opt/node_exporter/node_exporter

mkdir -p /etc/ansible /usr/share/ansible/collections/ansible_collections
echo 'localhost ansible_connection=local ansible_python_interpreter=/usr/bin/python3' > /etc/ansible/hosts
cd /mnt/collections
cp -R --parents ansible/posix openstack/cloud /usr/share/ansible/collections/ansible_collections

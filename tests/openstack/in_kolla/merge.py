"""Merge overlay trees with Kolla's own action, and read the result with oslo.config.

Reads [{"sources": [paths], "variables": {...}}] and a list of options, and prints their lines.
"""

import importlib.util
import io
import json
import sys
from pathlib import Path

from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar
from oslo_config import cfg

ACTION = Path(sys.prefix, "share/kolla-ansible/ansible/action_plugins/merge_configs.py")
# The part of Kolla's template that matters here: it opens these sections first.
TEMPLATE = "[DEFAULT]\nlog_dir = /var/log\n[libvirt]\nvirt_type = kvm\n"


def merged(kolla, sources, variables):
    loader = DataLoader()
    action = kolla.ActionModule.__new__(kolla.ActionModule)
    action._loader, action._templar = loader, Templar(loader, variables)
    config = kolla.OverrideConfigParser()
    config.parse(io.StringIO(TEMPLATE))
    for source in sources:
        action.read_config(source, config)
    output = io.StringIO()
    config.write(output)
    return output.getvalue()


def read(path, options):
    conf, values = cfg.ConfigOpts(), {}
    for section, key, multi in options:
        kind = cfg.MultiStrOpt if multi else cfg.StrOpt
        conf.register_opt(kind(key), group=None if section == "DEFAULT" else section)
    conf([], default_config_files=[str(path)], default_config_dirs=[])
    for section, key, multi in options:
        value = (conf if section == "DEFAULT" else conf[section])[key]
        values[key] = [] if value is None else value if multi else [value]
    return values


def main():
    init_plugin_loader()
    spec = importlib.util.spec_from_file_location("merge_configs", ACTION)
    kolla = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(kolla)
    request, results = json.load(sys.stdin), []
    for tree in request["trees"]:
        result = Path(tree["sources"][0]).with_name("merged")
        try:
            result.write_text(merged(kolla, tree["sources"], tree["variables"]))
            results.append(read(result, request["options"]))
        except (cfg.iniparser.ParseError, cfg.ConfigFileParseError):
            results.append(None)
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()

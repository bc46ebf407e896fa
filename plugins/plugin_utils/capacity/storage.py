"""Where each host keeps its guests' disks. Nova does not say, and moves a guest regardless."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...module_utils.guests.platform import backend
from ..api import hostnames
from ..planner.storage_moves import IMAGES_TYPE
from ..surveys import model


def by_service(surveys: Mapping[str, str], services: Collection[str]) -> dict[str, str]:
    """`surveys` are the saved texts, by the inventory's names. Unknown hosts are left out."""
    names, backends = {}, {}
    for host, text in surveys.items():
        try:
            survey = model.load(text)
        except model.SurveyError:
            continue
        images_type = None if survey.deployed is None else survey.deployed.get(IMAGES_TYPE, ("",))
        if images_type and images_type[-1] is not None:
            names[host] = list(filter(None, (survey.hostname, host)))
            backends[host] = backend(images_type[-1])
    return {service: backends[host] for host, service in hostnames.match(names, services).items()}

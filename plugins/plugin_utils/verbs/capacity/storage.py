"""Where each host keeps its guests' disks. Nova does not say, and moves a guest regardless."""

from collections.abc import Collection, Mapping

from ....module_utils.guests.platform import backend
from ....module_utils.parameters import IMAGES_TYPE
from ...base import hostnames
from ...host import surveys


def by_service(saved: Mapping[str, str], services: Collection[str]) -> dict[str, str]:
    """`saved` are the surveys, by the inventory's names. Unknown hosts are left out."""
    names, backends = {}, {}
    for host, text in saved.items():
        try:
            survey = surveys.load(text)
        except surveys.SurveyError:
            continue
        images_type = None if survey.deployed is None else survey.deployed.get(IMAGES_TYPE, ("",))
        if images_type and images_type[-1] is not None:
            names[host] = list(filter(None, (survey.hostname, host)))
            backends[host] = backend(images_type[-1])
    return {service: backends[host] for host, service in hostnames.match(names, services).items()}

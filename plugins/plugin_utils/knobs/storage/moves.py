"""Where a host keeps its instances: as it is deployed, as its files say, and as it is planned."""

from typing import NamedTuple

from ....module_utils.parameters import IMAGES_TYPE
from ....module_utils.storage.mounts import FOLDER
from ...host.surveys import Survey


class Place(NamedTuple):
    folder: str
    images_type: str
    is_certain: bool = True
    """False where images_type may be raw, for all that can be read here."""


LOCAL = Place(FOLDER, "raw")


class Deployed(NamedTuple):
    """Whether the running Nova has each half of LOCAL. None where the survey does not tell."""

    folder: bool | None = None
    raw: bool | None = None


class _Half(NamedTuple):
    verb: str
    local: str
    deployed: bool | None

    def is_deployed(self, value: str) -> bool | None:
        return None if self.deployed is None else self.deployed == (value == self.local)


def read_deployed(survey: Survey, operators: Place) -> Deployed:
    """`operators` is what Kolla deploys without our blocks."""
    if survey.deployed is None:
        return Deployed()
    name = survey.deployed.get(IMAGES_TYPE, ("",))[-1]
    raw: bool | None = name in ("raw", "flat")
    theirs_may_be_raw = operators.images_type == "raw" or not operators.is_certain
    # The survey lacks use_cow_images, which can make raw the default.
    if name is None or (name in ("", "default") and theirs_may_be_raw):
        raw = None
    if survey.storage.filesystem is None:
        return Deployed(None, raw)
    # Nova's folders stay when it leaves, and a copy of a host may lack them. So they count only
    # where images_type tells whether our blocks are deployed.
    if raw is not False and theirs_may_be_raw:
        return Deployed(None, raw)
    return Deployed((raw or None) if survey.storage.used_by_nova else False, raw)


def runs_locally(survey: Survey, operators: Place) -> bool:
    """The likeliest answer. A disk that has failed does not change it."""
    storage, raw = survey.storage, read_deployed(survey, operators).raw
    in_folder = storage.used_by_nova if storage.filesystem else storage.managed
    return in_folder and (operators.images_type == "raw" if raw is None else raw)


def disruption(before: Place, after: Place, deployed: Deployed) -> str | None:
    """Going back to what is deployed hurts nobody, and is the way out of a `hazard`."""
    phrases = [
        f"{half.verb} from {old} to {new}"
        for half, old, new in zip(_halves(deployed), before[:2], after[:2], strict=True)
        if old != new and not half.is_deployed(new)
    ]
    return " and ".join(phrases) or None


def hazard(written: Place, deployed: Deployed) -> str | None:
    """How a deploy would hurt instances that came after the files were written."""
    known = deployed if written.is_certain else deployed._replace(raw=None)
    phrases = [
        f"{half.verb} to {value}"
        for half, value in zip(_halves(known), written[:2], strict=True)
        if half.is_deployed(value) is False
    ]
    return " and ".join(phrases) or None


def _halves(deployed: Deployed) -> tuple[_Half, _Half]:
    return (
        _Half("the guests' folder moves", LOCAL.folder, deployed.folder),
        _Half("images_type changes", LOCAL.images_type, deployed.raw),
    )

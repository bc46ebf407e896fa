"""When pages are asked for as a plain total, which the kernel deals out by itself."""

from ....module_utils.boot import cmdline
from ...host.pools import dealt
from ...host.surveys import Survey
from ...variables.model import PerNode

_PAGES_PER_NODE_SINCE = (5, 16)
# Until then, the kernel took the number of nodes for the highest node id.
_SPARSE_NODES_SINCE = (5, 19)


def kernel_needed(survey: Survey, pages: PerNode) -> tuple[int, int]:
    """The first that takes these counts node by node."""
    sparse = max(pages, default=0) >= len(survey.nodes)
    return _SPARSE_NODES_SINCE if sparse else _PAGES_PER_NODE_SINCE


def is_too_old(survey: Survey, pages: PerNode) -> bool:
    version = survey.kernel.version
    return version is not None and version < kernel_needed(survey, pages)


def takes_totals_only(survey: Survey, pages: PerNode) -> bool:
    backported = ".el9" in (survey.kernel.release or "")
    return survey.processor.family == "power" or (is_too_old(survey, pages) and not backported)


def runs_as_total(survey: Survey, size_kb: int, pages: PerNode) -> bool:
    """Whether a total has given it these pages. A newer kernel is no cause to change that."""
    total = sum(pages.values())
    return (
        pages == dealt(survey, total)
        and all(n.pages.get(size_kb, 0) == pages.get(at, 0) for at, n in survey.nodes.items())
        and cmdline.hugepages(survey.kernel.running_args or ()).pages.get(size_kb) == {None: total}
    )

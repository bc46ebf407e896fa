"""Lay out the picture of a host: its sockets, nodes, cores and memory. The template paints it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet, to_text
from ..host.pci import Device
from ..host.state import HostState

Use = Literal[
    "host", "shared", "dedicated", "polling", "unknown", "reserve", "hugepages", "ordinary"
]

_CORE, _PITCH, _CORES_TO_A_ROW = 16, 20, 16
_PAD, _LINE, _BAR = 10, 20, 16
_INNER = _CORES_TO_A_ROW * _PITCH - (_PITCH - _CORE)
_NODE_WIDTH = _INNER + 2 * _PAD
_SOCKET_WIDTH = _NODE_WIDTH + 2 * _PAD
_SOCKETS_TO_A_ROW = 2
_DEVICES_TO_A_ROW, _DEVICE_LETTERS = 4, 9


class Offered(NamedTuple):
    """A PCI device for guests."""

    aliases: str
    id: str
    address: str


class Node(NamedTuple):
    """What the picture shows of a node. Hosts with equal ones share a picture."""

    socket: str
    id: int
    cores: tuple[tuple[tuple[int, Use], ...], ...]
    memory_gib: tuple[tuple[Use, int], ...]
    devices: tuple[Offered, ...] = ()


class Box(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float
    tip: str = ""


class Label(NamedTuple):
    style: str
    x: float
    y: float
    text: str


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    labels: list[Label]


def nodes_of(
    state: HostState, coming: Iterable[Device] = (), polling: CpuSet = frozenset()
) -> tuple[Node, ...]:
    """`coming` are planned devices, which may still wait for the IOMMU."""
    survey, devices = state.survey, _devices(state, coming)
    cores = sorted(survey.cores or (frozenset({cpu}) for cpu in survey.cpus), key=sorted)
    homes = survey.home_nodes
    total_kb = sum(survey.nodes[node].mem_kb or 0 for node in homes)
    nodes = []
    for node, about in survey.nodes.items():
        # The reserve is bound to no node, so each is shown with its share.
        share = (about.mem_kb or 0) / total_kb if node in homes else 0
        reserve_mb = min(state.reserved_mb * share, state.node_ordinary_mb(node))
        parts: dict[Use, float] = {
            "reserve": reserve_mb,
            "hugepages": state.paged_mb(node),
            "ordinary": state.node_ordinary_mb(node) - reserve_mb,
        }
        nodes.append(
            Node(
                _socket(survey.sockets, about.cpus),
                node,
                tuple(
                    tuple(
                        (cpu, "polling" if cpu in polling else _use(state, cpu))
                        for cpu in sorted(core)
                    )
                    for core in cores
                    if core & about.cpus
                ),
                tuple((use, round(mb / 1024)) for use, mb in parts.items()),
                tuple(devices.pop(node, ())),
            )
        )
    # The firmware of a host with one node names none.
    unplaced = tuple(device for alike in devices.values() for device in alike)
    if unplaced and len(nodes) == 1:
        return (nodes[0]._replace(devices=nodes[0].devices + unplaced),)
    return (
        (*nodes, Node("Devices on no known node", -1, (), (), unplaced))
        if unplaced
        else tuple(nodes)
    )


def _devices(state: HostState, coming: Iterable[Device]) -> dict[int | None, list[Offered]]:
    """By node. Neutron's many virtual functions have no alias, and are left out."""
    by_node = defaultdict(list)
    for device in sorted({*state.offered, *coming}):
        if names := sorted(state.passthrough.names_of(device)):
            by_node[device.node].append(Offered(", ".join(names), device.id, device.address))
    return by_node


def draw(nodes: Sequence[Node]) -> Drawing:
    boxes: list[Box] = []
    labels: list[Label] = []
    sockets = list(dict.fromkeys(node.socket for node in nodes))
    top = bottom = 1
    for index, socket in enumerate(sockets):
        column = index % _SOCKETS_TO_A_ROW
        if index and not column:
            top = bottom + _PAD
        x, y, frame = 1 + column * (_SOCKET_WIDTH + _PAD), top + _LINE + 4, len(boxes)
        labels.append(Label("heading", x + _PAD, top + _LINE - 3, socket))
        for node in nodes:
            if node.socket == socket:
                y = _draw_node(node, x + _PAD, y, boxes, labels) + _PAD
        boxes.insert(frame, Box("socket", x, top, _SOCKET_WIDTH, y - top))
        bottom = max(bottom, y)
    width = min(len(sockets), _SOCKETS_TO_A_ROW) * (_SOCKET_WIDTH + _PAD) - _PAD + 2
    return Drawing(width, bottom + 1, boxes, labels)


def _draw_node(node: Node, x: int, top: int, boxes: list[Box], labels: list[Label]) -> int:
    """Return the lower edge."""
    frame, left, y = len(boxes), x + _PAD, top + _LINE + 4
    if node.id < 0:
        return _draw_devices(node, left, top - _PAD, boxes, labels)
    cpus = cpuset.union(frozenset(cpu for cpu, _ in core) for core in node.cores)
    title = f"Node {node.id}: {len(node.cores)} cores, {len(cpus)} threads"
    labels.append(Label("heading", left, top + _LINE - 3, title))
    for index, core in enumerate(node.cores):
        row, column = divmod(index, _CORES_TO_A_ROW)
        # A core whose threads have different uses is drawn in slices.
        uses = list(dict.fromkeys(use for _, use in core))
        height = _CORE / len(uses)
        for slot, use in enumerate(uses):
            tip = f"CPU {to_text(cpu for cpu, its in core if its == use)}: {use}"
            at = left + column * _PITCH, y + row * _PITCH + slot * height
            boxes.append(Box(use, *at, _CORE, height, tip))
    y += -(-len(node.cores) // _CORES_TO_A_ROW) * _PITCH + 4

    parts = [(use, gib) for use, gib in node.memory_gib if gib]
    total, start = sum(gib for _, gib in parts), float(left)
    for use, gib in parts:
        width = _INNER * gib / total
        boxes.append(Box(use, round(start, 1), y, round(width, 1), _BAR, f"{use}: {gib} GiB"))
        start += width
    y += (_BAR if parts else 0) + _LINE - 4
    caption = ", ".join(f"{use} {gib}" for use, gib in parts)
    labels.append(Label("caption", left, y, f"GiB: {caption}" if parts else "No memory"))
    y = _draw_devices(node, left, y, boxes, labels)
    boxes.insert(frame, Box("node", x, top, _NODE_WIDTH, y + _PAD - top))
    return y + _PAD


def _draw_devices(node: Node, left: int, top: int, boxes: list[Box], labels: list[Label]) -> int:
    """Return the lower edge."""
    pitch, y = _PITCH * _CORES_TO_A_ROW // _DEVICES_TO_A_ROW, top
    for index, (name, pair, address) in enumerate(node.devices):
        tip = f"{name}: {pair} at {address}"
        row, column = divmod(index, _DEVICES_TO_A_ROW)
        x, y = left + column * pitch, top + (row + 1) * (_LINE + 4) + 6
        boxes.append(Box("device", x, y - _LINE, pitch - (_PITCH - _CORE), _LINE, tip))
        text = name if len(name) <= _DEVICE_LETTERS else f"{name[: _DEVICE_LETTERS - 2]}..."
        labels.append(Label("device", x + 5, y - 6, text))
    return y


def _socket(sockets: Sequence[CpuSet], cpus: CpuSet) -> str:
    numbers = [str(index) for index, members in enumerate(sockets) if members & cpus]
    if not numbers:
        return "Socket unknown" if cpus else "Memory without CPUs"
    return f"{'Sockets' if len(numbers) > 1 else 'Socket'} {', '.join(numbers)}"


def _use(state: HostState, cpu: int) -> Use:
    if cpu in state.dedicated:
        return "dedicated"
    if not state.sets_known and cpu not in state.shared:
        return "unknown"
    return "shared" if cpu in state.floating else "host"

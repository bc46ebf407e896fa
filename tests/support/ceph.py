"""A stand-in for Ceph's client. As a program, its first argument is the file with its state."""

import json
import sys
from pathlib import Path


def cluster(host):
    return {"host": host, "noout": False, "stoppable": True, "down": [], "calls": []}


def answer(state, words):
    """Return the exit status and the output."""
    words = [word for word in words if word not in ("--format", "json")]
    host = state["host"]
    state["calls"].append(" ".join(words))
    match words:
        case ["osd", "tree"]:
            other = {"type": "host", "name": "other", "children": [0]}
            found = {"nodes": [other, {"type": "host", "name": host, "children": [4, 3]}]}
        case ["osd", "dump"]:
            osds = [{"osd": n, "in": 1, "up": int(n not in state["down"])} for n in (0, 3, 4)]
            found = {"osds": osds, "crush_node_flags": {host: ["noout"]} if state["noout"] else {}}
        case ["quorum_status"]:
            names = state.get("mons", ["other"])
            quorum = [name for name in names if name not in state["down"]]
            found = {"monmap": {"mons": [{"name": name} for name in names]}, "quorum_names": quorum}
        case ["mgr", "stat"]:
            found = {"available": "mgr" not in state["down"]}
        case ["pg", "stat"] | ["osd", "ok-to-stop", *_] if state.get("mgr_hangs"):
            return 124, ""
        case ["pg", "stat"]:
            name = state.get("pgs", "active+clean")
            summary = {"num_pg_by_state": [{"name": name, "num": 8}]}
            found = {"pg_ready": state.get("pg_ready", True), "pg_summary": summary}
        case ["osd" | "mon", "ok-to-stop", *_]:
            return (0, "") if state["stoppable"] else (16, "Error EBUSY: 8 PGs would be offline")
        case ["osd", "set-group" | "unset-group" as verb, "noout", name] if name == host:
            state["noout"] = verb == "set-group"
            return 0, ""
        case _:
            return 22, "invalid command"
    return 0, json.dumps(found)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    saved = json.loads(path.read_text())
    status, output = answer(saved, sys.argv[2:])
    path.write_text(json.dumps(saved))
    print(output)
    sys.exit(status)

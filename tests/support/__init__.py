from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CAPTURES = CHECKOUT.parent / "shared" / "machines"


def tool(environment, name):
    return str(CHECKOUT / ".venv" / environment / "bin" / name)


def write_tree(root, files):
    for name, content in files.items():
        path = Path(root, name.lstrip("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else str(content).encode())


def read_tree(root):
    paths = sorted(path for path in Path(root).rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}

import subprocess


def output_of(command, *, status=0, **options):
    """Run a command that must end with this status, and return all that it printed."""
    process = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **options,
    )
    assert process.returncode == status, process.stdout
    return process.stdout

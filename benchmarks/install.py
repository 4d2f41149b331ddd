"""Install the last commit elsewhere, from a wheel and from a git URL, and time the demo and --help.

Needs uv (pip install uv). Neo4j's jars should be cached already.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def seconds(*command):
    started = time.monotonic()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


with tempfile.TemporaryDirectory() as folder:
    seconds("git", "clone", "-q", CHECKOUT, "clone")
    seconds("uv", "build", "-q", "--wheel", "--out-dir", ".", "clone")
    sources = {"wheel": next(Path(folder).glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}
    for name, source in sources.items():
        seconds("uv", "venv", "-q", "--python", sys.executable, name)
        seconds("uv", "pip", "install", "-q", "--python", f"{name}/bin/python", source)
        command = Path(folder, name, "bin", "pathkb")
        print(f"{name}: first demo {seconds(command, 'demo'):.0f} s")
        print(f"{name}: --help {max(seconds(command, '--help') for _ in range(5)):.2f} s")

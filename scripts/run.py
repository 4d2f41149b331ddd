"""Run a command in this checkout's .venv, which is first set up if need be. Needs only pip.

python3 scripts/run.py pathkb demo
python3 scripts/run.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENV = ROOT / ".venv"
BIN = ENV / ("Scripts" if os.name == "nt" else "bin")

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("pathkb needs Python 3.11 or later.")

stamp = ENV / "installed"
wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
if not stamp.exists() or stamp.read_text() != wanted:
    print(f"Installing pathkb into {ENV}. This happens once.", file=sys.stderr)
    venv.create(ENV, symlinks=os.name != "nt")  # without pip, which Debian packs separately
    pip = [sys.executable, "-m", "pip", "--python", BIN / "python", "install", "--quiet"]
    subprocess.run([*pip, "--root-user-action=ignore", "uv"], check=True)
    install = [BIN / "uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", ENV]
    subprocess.run([*install, "--editable", f"{ROOT}[dev]"], check=True)
    stamp.write_text(wanted)

os.execv(BIN / sys.argv[1], sys.argv[1:])

"""Installs the last commit as a wheel and from git, and uses each outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.parse
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_MEGABYTES = 450
SECONDS_TO_START = 120
FLOW = """\
prepline: 1
nodes:
  sales: {type: source, path: sales.csv}
  large: {type: filter, input: sales, where: amount > 2}
  result: {type: output, input: large, path: large.csv}
"""


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"The installed Prepline {fault}.")


def install(package: str, home: Path) -> str:
    """Into a new environment, without the lock file, as a user would. Gives the command's path."""
    venv.create(home)
    scripts = home / ("Scripts" if os.name == "nt" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", str(home)]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", package], check=True)
    megabytes = sum(path.lstat().st_size for path in home.rglob("*")) / 1e6
    require(megabytes < MOST_MEGABYTES, f"takes {megabytes:.0f} MB, over {MOST_MEGABYTES}")
    print(f"{package}: {megabytes:.0f} MB installed", flush=True)
    return str(shutil.which("prepline", path=scripts))


def check_run(prepline: str, folder: Path) -> None:
    folder.mkdir()
    (folder / "sales.csv").write_text("amount\n1.50\n2.50\n")
    (folder / "sales.flow.yaml").write_text(FLOW)
    subprocess.run([prepline, "run", "sales.flow.yaml"], cwd=folder, check=True)
    require((folder / "large.csv").read_text().split() == ["amount", "2.50"], "wrote wrong rows")


def check_designer(prepline: str, subcommand: str, folder: Path) -> None:
    arguments = [prepline, subcommand, "--no-browser"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        watchdog = threading.Timer(SECONDS_TO_START, server.kill)
        watchdog.start()
        try:
            printed = (word for line in server.stdout or () for word in line.split())
            address = next((word for word in printed if word.startswith("http://")), "")
            require(address, f"printed no address for `{subcommand}`")
            _check_page(address)
        finally:
            watchdog.cancel()
            server.terminate()


def _check_page(address: str) -> None:
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    scripts = re.findall(r'<script[^>]* src="([^"]+)"', browser.open(address).read().decode())
    require(scripts, "serves a page without the designer")
    for script in scripts:
        kind = browser.open(urllib.parse.urljoin(address, script)).headers["content-type"]
        require("javascript" in kind, f"serves {script} as {kind}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A clone has no built designer lying about that the wheel could pick up.
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
        build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", name, str(folder / "clone")]
        subprocess.run([sys.executable, "-m", "pip", *build], check=True)
        packages = {"wheel": str(next(folder.glob("*.whl"))), "git": f"git+{ROOT.as_uri()}"}
        for way, package in packages.items():
            prepline, project = install(package, folder / way), folder / f"{way}-project"
            check_run(prepline, project)
            check_designer(prepline, "edit", project)
            check_designer(prepline, "demo", project)
    print("The wheel and the install from git both work.")


if __name__ == "__main__":
    main()

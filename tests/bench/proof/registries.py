"""Gets releases through pip, npm and cargo, so that their settings apply."""

import hashlib
import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .catalog import Package, Registry, Release
from .shell import CACHE, BenchError, output, run


def archive(package: Package, release: Release) -> Path:
    path = download(package, release.version, release.sha256)
    if checksum(path) != release.sha256:
        raise BenchError(f"{path} does not have the checksum {release.sha256}.")
    return path


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def download(package: Package, version: str, sha256: str | None = None) -> Path:
    name = package.name.replace("/", "+")
    path = CACHE / "archives" / package.registry / f"{name}-{version}.tar.gz"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CACHE) as temporary:
        folder = Path(temporary)
        match package.registry:
            case Registry.PYPI:
                fetched = _from_pip(package.name, version, sha256, folder)
            case Registry.NPM:
                wanted = f"{package.name}@{version}"
                output(["npm", "pack", "--ignore-scripts", wanted], folder)
                fetched = next(folder.glob("*.tgz"))
            case Registry.CRATES:
                fetched = _from_cargo(package.name, version, folder)
        fetched.rename(path)
    return path


def _from_pip(name: str, version: str, sha256: str | None, folder: Path) -> Path:
    # pip runs the archive's build backend, so it is given the checksum to look at first.
    pin = f" --hash=sha256:{sha256}" if sha256 else ""
    (folder / "wanted.txt").write_text(f"{name}=={version}{pin}\n", encoding="utf-8")
    flags = ["--no-deps", "--no-build-isolation", "--no-binary", name]
    output(["pip", "download", *flags, "-r", "wanted.txt"], folder)
    for fetched in folder.glob("*.tar.gz"):
        return fetched
    raise BenchError(f"{name} {version} is not published as a .tar.gz.")


def _from_cargo(name: str, version: str, folder: Path) -> Path:
    _depend_on(name, f"={version}", folder)
    output(["cargo", "fetch"], folder)
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    for fetched in home.glob(f"registry/cache/*/{name}-{version}.crate"):
        return Path(shutil.copy(fetched, folder))
    raise BenchError(f"cargo fetched {name} {version}, but it is not under {home}.")


def _depend_on(name: str, requirement: str, folder: Path) -> None:
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "fetcher"\nedition = "2021"\n[lib]\npath = "lib.rs"\n'
        f'[workspace]\n[dependencies]\n{name} = "{requirement}"\n',
        encoding="utf-8",
    )


def versions(package: Package) -> Iterator[str]:
    """From the package's `newest` backwards, without pre-releases and yanked releases."""
    match package.registry:
        case Registry.PYPI:
            printed = output(["pip", "index", "versions", package.name], CACHE)
            listed = re.findall(
                r"[^\s,]+", printed.split("versions:")[1].split("\n")[0]
            )
        case Registry.NPM:
            view = ["npm", "view", package.name, "versions", "--json"]
            listed = json.loads(output(view, CACHE))
        case Registry.CRATES:
            yield from _crate_versions(package)
            return
    final = (it for it in listed if re.fullmatch(r"[\d.]+", it))
    ordered = sorted(final, key=lambda it: [*map(int, it.split("."))], reverse=True)
    yield from ordered[ordered.index(package.newest) :]


def _crate_versions(package: Package) -> Iterator[str]:
    """Cargo lists no versions, but its resolver picks the newest below a given one."""
    version = package.newest
    while True:
        yield version
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            _depend_on(package.name, f"<{version}", folder)
            if run(["cargo", "generate-lockfile"], folder).returncode != 0:
                return
            lock = tomllib.loads((folder / "Cargo.lock").read_text(encoding="utf-8"))
        version = next(
            it["version"] for it in lock["package"] if it["name"] == package.name
        )


def node_modules(package: Package) -> Path:
    """The package's `needs`, installed once."""
    key = hashlib.sha256(" ".join(package.needs).encode()).hexdigest()[:12]
    folder = CACHE / "node" / key
    if not (folder / "installed").exists():
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["--prefix", str(folder), "--no-audit", "--no-fund", "--ignore-scripts"]
        output(["npm", "install", *flags, *package.needs], folder)
        (folder / "installed").touch()
    return folder / "node_modules"

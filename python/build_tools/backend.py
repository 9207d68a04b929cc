"""Builds the wheel, as pip's backend and for scripts/release. It needs only the standard library.

    python backend.py OUT VERSION NATIVE_BINARY OS/ARCH=BINARY...

For pip it compiles the program with Go, unless $CAUSAL_BINARY names one that is built for this machine.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import stubs

PROJECT = Path(__file__).resolve().parent.parent
SOURCE = PROJECT / "src" / "causal"

# The program is static, so on Linux it needs no particular C library. Go sets the oldest macOS.
TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class UnsupportedOperation(Exception):
    """Tells a frontend to build a wheel instead."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("causal has no source archive but its repository: build a wheel from a clone")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version, target, built = build_here()
    return write_wheel(Path(wheel_directory), version, target, packaged(built))


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version, target, built = build_here()
    for name, data in built.items():
        (SOURCE / name).parent.mkdir(exist_ok=True)
        (SOURCE / name).unlink(missing_ok=True)
        (SOURCE / name).write_bytes(data)
        (SOURCE / name).chmod(mode_of(f"causal/{name}"))
    return write_wheel(Path(wheel_directory), version, target, {"causal.pth": f"{SOURCE.parent}\n".encode()})


def build_here() -> tuple[str, str, dict[str, bytes]]:
    """Return the version, the platform, and the files that a build adds to the source."""
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(os.environ.get("CAUSAL_BINARY") or compile_program(Path(scratch, "causal.exe")))
        about = json.loads(subprocess.check_output([binary, "version", "--json"]))
        return about["version"], about["platform"], stubs.generate(binary, SOURCE) | program(about["platform"], binary)


def compile_program(binary: Path) -> Path:
    if not shutil.which("go") or not (PROJECT.parent / "go.mod").exists():
        sys.exit("causal is built with Go, in a clone of its repository. Without those, install a released wheel.")
    command = ["go", "build", "-trimpath", "-ldflags", "-s -w", "-o", str(binary), "./cmd/causal"]
    subprocess.run(command, cwd=PROJECT.parent, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return binary


def program(target: str, binary: Path) -> dict[str, bytes]:
    return {"bin/causal.exe" if target.startswith("windows") else "bin/causal": binary.read_bytes()}


def packaged(built: dict[str, bytes]) -> dict[str, bytes]:
    paths = [*sorted(SOURCE.parent.rglob("*.py")), SOURCE / "py.typed"]
    source = {path.relative_to(SOURCE.parent).as_posix(): path.read_bytes() for path in paths}
    return source | {f"causal/{name}": data for name, data in built.items()}


def mode_of(name: str) -> int:
    return 0o755 if name.startswith("causal/bin/") else 0o644


def python_version(version: str) -> str:
    """Write a Go version as Python does: v1.2.3-rc.1 is 1.2.3rc1, and any other suffix makes a development release."""
    found = re.fullmatch(r"v(\d+(?:\.\d+)*)(?:-(alpha|beta|rc)\.?(\d+))?(.*)", version)
    if not found:
        return "0.0.0.dev0"
    numbers, stage, count, rest = found.groups()
    early = {"alpha": "a", "beta": "b", "rc": "rc"}[stage] + count if stage else ""
    local = ".".join(re.findall(r"[a-z0-9]+", rest.lower()))
    return numbers + early + (f".dev0+{local}" if local else "")


def metadata(version: str, target: str) -> dict[str, bytes]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    described = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {dependency}" for dependency in project["dependencies"]),
        "Description-Content-Type: text/markdown",
        "",
        (PROJECT / project["readme"]).read_text(encoding="utf-8"),
    ]
    tags = [f"Tag: py3-none-{tag}" for tag in TAGS[target].split(".")]
    texts = {
        "METADATA": described,
        "WHEEL": ["Wheel-Version: 1.0", "Generator: causal", "Root-Is-Purelib: false", *tags],
        "entry_points.txt": ["[console_scripts]", *(f"{name} = {to}" for name, to in project["scripts"].items())],
        "licenses/LICENSE": [(PROJECT.parent / "LICENSE").read_text(encoding="utf-8")],
    }
    return {name: ("\n".join(lines) + "\n").encode() for name, lines in texts.items()}


def write_wheel(out: Path, version: str, target: str, files: dict[str, bytes]) -> str:
    if target not in TAGS:
        sys.exit(f"causal has no wheel for {target}, only for {', '.join(TAGS)}")
    version = python_version(version)
    info, wheel = f"causal-{version}.dist-info", f"causal-{version}-py3-none-{TAGS[target]}.whl"
    files = files | {f"{info}/{name}": data for name, data in metadata(version, target).items()}
    record = [f"{name},sha256={digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(out / wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, (0o100000 | mode_of(name)) << 16  # a regular file of Unix
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def main(out: str, version: str, native: str, *binaries: str) -> None:
    """Write a wheel for each binary, and print its name. The stubs come from the one that runs here."""
    generated = stubs.generate(Path(native), SOURCE)
    for target, _, binary in (pair.partition("=") for pair in binaries):
        print(write_wheel(Path(out), version, target, packaged(generated | program(target, Path(binary)))))


if __name__ == "__main__":
    main(*sys.argv[1:])

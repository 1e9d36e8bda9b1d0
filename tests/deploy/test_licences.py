"""docs/licences.md against what is really installed and shipped."""

import re
import tomllib
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PAGE = (ROOT / "docs" / "licences.md").read_text(encoding="utf-8")
DATA, PACKAGES = PAGE.split("## Packages in the image")
LISTED = {
    name: licence
    for licence, names in re.findall(r"^\| (.*?) \| (`.*)", PACKAGES.replace("**", ""), re.M)
    for name in re.findall("`(.*?)`", names)
}


def needed(requirements, extras=()):
    """The names of the packages that installing these brings in."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            if requirement.name == PROJECT["name"]:
                for extra in requirement.extras:
                    yield from needed(PROJECT["optional-dependencies"][extra])
            else:
                yield canonicalize_name(requirement.name)
                yield from needed(metadata.requires(requirement.name) or (), requirement.extras)


def test_every_package_in_the_image_is_listed_with_the_licence_that_it_declares():
    names = set(needed([*PROJECT["dependencies"], "keyx-stream[all]"]))
    assert {"crc32c", "llvmlite", "lz4", "sudachipy"} <= names <= set(LISTED)
    declared = {name: licence for name in names if (licence := metadata.metadata(name).get("License-Expression"))}
    assert {name: LISTED[name] for name in declared} == declared


def test_every_shipped_table_and_model_is_credited():
    package = ROOT / "keyx_stream"
    patterns = [pattern for cell in re.findall(r"^\| (`.*?) \|", DATA, re.M) for pattern in re.findall("`(.*?)`", cell)]
    shipped = {
        path
        for path in package.rglob("*.*")
        if path.suffix not in (".py", ".typed") and "__pycache__" not in path.parts
    }
    assert shipped == {path for pattern in patterns for path in package.glob(pattern)}


def test_the_page_gives_the_packages_own_licence():
    assert f"`{PROJECT['license']}`" in DATA

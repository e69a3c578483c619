"""Adds memfold_schemas, which lies outside this folder, to the sdist and the wheel of memfold-client."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SchemasHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An unpacked sdist holds the package itself and has no ../schemas, so a fixed `force-include` would fail there.
        if not (root / "memfold_schemas").is_dir():
            build_data["force_include"][str(root.parent / "schemas" / "memfold_schemas")] = "memfold_schemas"

"""Resolves named entries through layers of sources, and through `extends`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sedflow.config.mistakes import invalid, mistake, unknown
from sedflow.config.schema import AUTO, SECTIONS
from sedflow.config.sources import Keys, Source


def merge(base: Any, over: Any) -> Any:
    """Mappings merge at every depth, unless their `kind` differs. Anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    if "kind" in base and over.get("kind", base["kind"]) != base["kind"]:
        return over
    return base | {key: merge(base.get(key), value) for key, value in over.items()}


@cache
def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation)


class Entries:
    """Later sources lie over earlier ones."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._resolved: dict[tuple[str, str], tuple[dict[str, Any], Any]] = {}
        self._open: list[tuple[str, str]] = []

    def names(self, section: str) -> list[str]:
        return list({name: None for s in self.sources for name in s.data.get(section) or {}})

    def settings(self, section: str, name: str) -> Any:
        return self._entry(section, name)[1]

    def states(self, keys: Keys) -> bool:
        return any(source.locate(keys)[0] == len(keys) for source in self.sources)

    def validate(self, keys: Keys, annotation: Any, data: Any) -> Any:
        try:
            return _adapter(annotation).validate_python(data)
        except ValidationError as error:
            raise invalid(self.sources, keys, annotation, data, error) from None

    def require(self, section: str, name: Any, asked_at: Keys) -> None:
        if name not in self.names(section):
            what = "feature set" if section == "features" else section.removesuffix("s")
            raise mistake(self.sources, asked_at, unknown(what, name, self.names(section)))

    def _entry(self, section: str, name: str) -> tuple[dict[str, Any], Any]:
        """A base is validated before what extends it, so a mistake is blamed where it was made."""
        key = (section, name)
        if key not in self._resolved:
            if key in self._open:
                circle = " > ".join(each for _, each in [*self._open, key])
                raise mistake(self.sources, [*key, "extends"], f"goes in a circle: {circle}.")
            self._open.append(key)
            data: dict[str, Any] = {}
            try:
                for source in self.sources:
                    if name in (entries := source.data.get(section) or {}):
                        data = self._over(data, entries[name] or {}, section, key)
            finally:
                self._open.pop()
            self._resolved[key] = data, self.validate(key, SECTIONS[section], data)
        return self._resolved[key]

    def _named(self, section: str, name: Any, asked_at: Keys) -> dict[str, Any]:
        self.require(section, name, asked_at)
        return self._entry(section, name)[0]

    def _over(self, base: Any, entry: Any, section: str, keys: Keys) -> dict[str, Any]:
        if not isinstance(entry, dict):
            raise mistake(self.sources, keys, f"expected settings, not {entry!r}.")
        entry = dict(entry)
        if "extends" in entry:
            parent = entry.pop("extends")
            if tuple(keys) != (section, parent) or not base:
                base = self._named(section, parent, [*keys, "extends"])
        if section != "systems" or "features" not in entry:
            return merge(base, entry)

        features, at = entry.pop("features"), [*keys, "features"]
        if features == AUTO:
            features = None
        elif isinstance(features, str):
            features = self._named("features", features, at)
        else:
            features = self._over(base.get("features"), features, "features", at)
        return merge(base, entry) | {"features": features}

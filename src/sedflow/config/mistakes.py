"""Messages for mistakes in a configuration, with the file, the line, the key and a cure."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from sedflow.config.places import places_of
from sedflow.config.sources import Keys, Source
from sedflow.core.errors import UserError

MAX_LISTED = 15
SLIP = 0.85  # the least likeness of two keys that differ by a slip of the hand


def mistake(sources: Sequence[Source], keys: Keys, problem: str) -> UserError:
    """The error names the last of the sources that hold the most of these nested keys."""
    _, place = max((source.locate(keys) for source in reversed(sources)), key=lambda at: at[0])
    return UserError(f"{place}: {'.'.join(map(str, keys))}: {problem}")


def unknown(what: str, name: Any, known: Iterable[str]) -> str:
    known = list(known)
    if nearest := difflib.get_close_matches(str(name), known, n=1):
        return f"unknown {what} `{name}`. Did you mean `{nearest[0]}`?"
    more = ", ..." if known[MAX_LISTED:] else "."
    return f"unknown {what} `{name}`. Choose from: {', '.join(known[:MAX_LISTED])}{more}"


def unknown_key(what: str, key: Any, known: Iterable[str]) -> str:
    """A key that exists elsewhere is taken for misplaced, unless one here is very like it."""
    known = list(known)
    places = places_of(str(key))
    if places and not difflib.get_close_matches(str(key), known, cutoff=SLIP):
        return f"`{key}` is not a {what} here. It belongs {', or '.join(places)}."
    return unknown(what, key, known)


def invalid(
    sources: Sequence[Source], keys: Keys, annotation: Any, data: Any, error: ValidationError
) -> UserError:
    """All that is wrong with the entry at `keys`."""
    problems: dict[tuple[str | int, ...], list[str]] = {}
    errors = [(each, *_follow(annotation, data, each["loc"])) for each in error.errors()]
    # Where a value has one of a key's several forms, that it lacks the others is no news.
    misfits = [inner for each, inner, _ in errors if not _is_of_another_form(each)]
    for each, inner, holder in errors:
        if _is_of_another_form(each) and any(inner == at[: len(inner)] for at in misfits):
            continue
        match each["type"]:
            case "extra_forbidden":
                problem = unknown_key("key", inner[-1], holder.model_fields)
            case "missing":
                problem = f"`{each['loc'][-1]}` is missing."
            case "union_tag_not_found":
                problem = "`kind` is missing."
            case "union_tag_invalid":
                kinds = each["ctx"]["expected_tags"].replace("'", "").split(", ")
                inner, problem = [*inner, "kind"], unknown("kind", each["ctx"]["tag"], kinds)
            case "value_error":
                problem = f"{each['ctx']['error']}."
            case "string_type" if isinstance(each["input"], int | float):
                problem = f"expected text, but YAML reads {each['input']}. Put it in quotes."
            case "tuple_type":
                problem = f"expected a list, such as [{each['input']}]."
            case "model_type" | "model_attributes_type":
                problem = f"expected settings, as in {{key: value}}, not {each['input']!r}."
            case _:
                problem = f"{each['msg']}, not {each['input']!r}."
        problems.setdefault((*keys, *inner), []).append(problem)
    lines = [str(mistake(sources, at, " ".join(said))) for at, said in problems.items()]
    return UserError("\n".join(lines))


def _is_of_another_form(error: Any) -> bool:
    return error["type"] in ("int_type", "dict_type", "literal_error")


def _follow(annotation: Any, data: Any, location: Keys) -> tuple[list[str | int], Any]:
    """The keys of a location, less pydantic's names for unions, and the model of the last key."""
    keys: list[str | int] = []
    holder = None
    for key in location:
        if isinstance(data, dict) and key in data:
            if model := _model_for(annotation, data):
                field = model.model_fields.get(str(key))
                holder, annotation = model, field and field.annotation
            else:
                annotation = get_args(annotation)[-1:]
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            annotation = get_args(annotation)[:1]
        else:
            continue
        keys.append(key)
        data = data[key]
    return keys, holder


def _model_for(annotation: Any, data: dict[str, Any]) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    if get_origin(annotation) is dict:
        return None
    options = annotation if isinstance(annotation, tuple) else get_args(annotation)
    options = options[:1] if get_origin(annotation) is Annotated else options
    models = [model for option in options if (model := _model_for(option, data))]
    kinds = {getattr(model.model_fields.get("kind"), "default", None): model for model in models}
    return kinds.get(data.get("kind"), models[0] if models else None)

"""One option for each property, such as `--period`, for the commands that can be limited by them."""

import inspect
from collections.abc import Callable
from typing import Annotated

import typer

from estampage.messages import tr
from estampage.properties import PROPERTIES


def with_property_options(command: Callable[..., None], help_: str = "") -> Callable[..., None]:
    """Give a command that takes `**limits` one option for each property, under the property's key."""
    signature, keys = inspect.signature(command), {prop.key for prop in PROPERTIES}
    own = [
        one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD and one.name not in keys
    ]
    options = [
        inspect.Parameter(
            prop.key,
            inspect.Parameter.KEYWORD_ONLY,
            default="",
            annotation=Annotated[str, typer.Option(help=help_ or tr(prop.limit_help))],
        )
        for prop in PROPERTIES
    ]
    command.__signature__ = signature.replace(parameters=[*own, *options])  # type: ignore[attr-defined]
    return command

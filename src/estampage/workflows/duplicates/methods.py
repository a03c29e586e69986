"""Choosing a method of the duplicate search by its options, and telling a method's options."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from estampage.duplicates.features import DuplicateMethod
from estampage.duplicates.polar import PolarMethod
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.models import shipped

MethodName = Literal["learned", "dhf"]


def duplicate_method(
    name: MethodName | None = None,
    *,
    network: Path | str | None = None,
    low: Sequence[str] = (),
    high: Sequence[str] = (),
    enhancement: Literal["stretch", "equalise"] | None = None,
    every_pixel: bool = False,
) -> DuplicateMethod:
    """Make the method `learned` or `dhf`. The options are DHF's, and giving one chooses it."""
    options = bool(network or low or high or enhancement or every_pixel)
    if name not in (None, "learned", "dhf"):
        raise EstampageError(tr("There is no method {name}: choose learned or dhf.", name=name))
    if name == "learned" and options:
        raise EstampageError(
            tr("A network, its layers, the enhancement and every pixel are options of the method dhf.")
        )
    if name != "dhf" and not options:
        return PolarMethod()
    from estampage.duplicates.dhf import Dhf
    from estampage.duplicates.layers import LayeredNetwork

    own = network or low or high
    layers = LayeredNetwork(network or shipped("dhf.onnx"), low, high) if own else LayeredNetwork.shipped()
    return Dhf(layers, enhancement or "stretch", every_pixel)


def method_options(method: DuplicateMethod) -> dict[str, Any]:
    """Return the arguments with which `duplicate_method` makes this method again."""
    from estampage.duplicates.dhf import Dhf

    if not isinstance(method, Dhf):
        return {}
    layers = method.network
    network = None if layers.path == shipped("dhf.onnx").absolute() else str(layers.path)
    options = {"network": network, "low": layers.low, "high": layers.high, "enhancement": method.enhancement}
    return options | ({"every_pixel": True} if method.every_pixel else {})

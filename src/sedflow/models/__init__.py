"""A module for each kind of model: its settings, cost, choices from the data, and network.

Every settings class in this package whose `kind` has a default is a kind that a config can name.
The planner imports them all, so they import Keras, ONNX and scikit-learn only inside functions.
"""

from functools import reduce
from importlib import import_module
from operator import or_
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from sedflow.training.settings import AnyModel

KINDS = {
    each.model_fields["kind"].default: each
    for module in iter_modules(__path__, f"{__name__}.")
    for each in vars(import_module(module.name)).values()
    if isinstance(each, type(AnyModel)) and issubclass(each, AnyModel)
    if not each.model_fields["kind"].is_required()
}

if TYPE_CHECKING:
    Model = AnyModel
else:
    Model = Annotated[reduce(or_, KINDS.values()), Field(discriminator="kind")]

"""The kinds of feature that a configuration or a detector may name."""

from typing import Annotated

from pydantic import Field

from sedflow.features.encoder import EncoderFeatures
from sedflow.features.energy import EnergyCurve
from sedflow.features.htk import HtkFeatures
from sedflow.features.mel import MelFeatures
from sedflow.features.sohn import SohnCurve

Features = Annotated[
    HtkFeatures | MelFeatures | EnergyCurve | SohnCurve | EncoderFeatures,
    Field(discriminator="kind"),
]

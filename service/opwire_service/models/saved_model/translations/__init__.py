"""TensorFlow's nodes as our ops: those that we have by the same name, and those that are written out as ours."""

from opwire_service.models.saved_model.translations import (
    formulas,
    gradients,
    indexing,
    lookups,
    sparse,
    structure,
    variants,
)
from opwire_service.models.saved_model.translations.registry import (
    TRANSLATIONS,
    Ops,
    Outputs,
    Translation,
    find_translation,
    input_order,
)

__all__ = [
    "TRANSLATIONS",
    "Ops",
    "Outputs",
    "Translation",
    "find_translation",
    "formulas",
    "gradients",
    "indexing",
    "input_order",
    "lookups",
    "sparse",
    "structure",
    "variants",
]

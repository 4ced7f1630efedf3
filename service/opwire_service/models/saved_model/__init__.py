"""Turns TensorFlow's SavedModel files into Functions, without TensorFlow."""

from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.loading import load_saved_model

__all__ = ["Budget", "load_saved_model"]

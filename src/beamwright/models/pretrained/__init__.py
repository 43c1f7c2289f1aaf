"""Hugging Face models behind the search protocol."""

from beamwright.errors import import_extra

import_extra("numba", "hf")
import_extra("transformers", "hf")

"""Wording for a table that has no texts."""

from beamwright.errors import import_extra

import_extra("lemminflect", "hf")

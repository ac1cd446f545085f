"""The saved-model samples, and edited copies of model files."""

import json
import zipfile
from pathlib import Path

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "predict" / "samples"


def read_model_archive(file):
    """Return the parsed model.json, and the bytes of each array by its name."""
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(parts.pop("model.json")), parts


def write_model_archive(path, index, parts):
    """The checksums are valid, so that only the content can be rejected."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in ({"model.json": json.dumps(index)} | parts).items():
            archive.writestr(name, content)
    return path

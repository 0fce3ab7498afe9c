"""What ships with the package: its version, notebooks and catalogue."""

from importlib.metadata import version
from pathlib import Path

__version__ = version("gaze-workbench")


def bundled(folder: str) -> Path:
    """Locate a folder that a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder

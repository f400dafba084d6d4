"""basinwise's search behind the interfaces of SciPy, Optuna and scikit-learn, each imported on first use."""

import lazy_loader

from basinwise.errors import require

_EXTRAS = {"OptunaSampler": "optuna", "SearchCV": "sklearn"}  # each is named like the module it installs
_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if extra := _EXTRAS.get(name):
        require(extra, extra)
    return _import(name)

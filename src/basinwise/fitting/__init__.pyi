from .data import Data as Data
from .loading import Study as Study
from .loading import as_fit as as_fit
from .loading import load as load
from .result import Fit as Fit
from .run import fit as fit

"""The mathematics and experiments of the two papers behind basinwise.

`classification` is Qian and Yu's paper, `evolution` is Shir and Yehudayoff's, and `experiments` repeats both.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

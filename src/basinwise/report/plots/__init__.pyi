from .effect_bars import effects as effects
from .interaction_map import interactions as interactions
from .progress_curve import progress as progress
from .slice_panels import slices as slices

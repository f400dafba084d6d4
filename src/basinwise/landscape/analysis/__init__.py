"""From the trials to the findings. Nothing here evaluates the objective."""

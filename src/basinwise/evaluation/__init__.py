"""The one loop, and the back ends that evaluate trials for it."""

"""The named searches that `auto` schedules. Each has `step()`, and `done` if it can run its course."""

"""The searches for spaces in which every variable has two values. `auto/bits.py` schedules them."""

"""`python -m basinwise`."""

from basinwise.cli import main

if __name__ == "__main__":
    main()

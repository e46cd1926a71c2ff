"""``python -m measures`` is the ``curve-measures`` command."""

from measures.cli import main

if __name__ == "__main__":
    main()

"""`python -m minitf` is the `minitf` command."""

from minitf.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

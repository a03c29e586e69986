"""`python -m estampage`."""

from estampage.cli.main import main

if __name__ == "__main__":
    main()

"""The name under which a daemon of an earlier release, if still running, polls a calendar."""

from cronwise.calendars.fetch import main

if __name__ == "__main__":
    main()

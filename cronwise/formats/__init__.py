"""Reading and writing the files that hold jobs: crontabs, TOML and ICS."""

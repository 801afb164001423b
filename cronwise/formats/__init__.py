"""Files that hold jobs: crontabs in their dialects, and TOML."""

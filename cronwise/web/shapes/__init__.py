"""The layout of the diagrams, which the templates turn into SVG."""

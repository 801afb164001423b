"""Where things go in the drawings. The templates turn that into SVG."""

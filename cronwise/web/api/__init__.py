"""The routes under /api/v1/. Each reads its request, calls an operation, and returns its JSON."""

"""Jobs under ann's service. These files share a guest, so no two jobs may have the same name."""

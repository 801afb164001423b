"""Ways to install the service. These files share a guest, so each removes what it installs."""

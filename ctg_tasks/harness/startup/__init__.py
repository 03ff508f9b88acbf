"""What a wheel also installs at the top of site-packages."""

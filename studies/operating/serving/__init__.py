"""The web server, and the checks that tell whether an installation works."""

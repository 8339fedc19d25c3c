"""Keeping an installation running: the web server, its checks, and backups."""

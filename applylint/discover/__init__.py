"""Finds out who deploys what, and how."""

"""Readers and writers of the files that users have."""

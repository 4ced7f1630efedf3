"""Models: reading them from their folders, and keeping the newest version of each ready."""

"""Images cut into segments of like colour."""

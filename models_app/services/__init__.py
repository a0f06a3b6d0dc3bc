"""What happens when someone asks for it, through any door. Nothing else writes."""

"""Network files to graphs and back."""

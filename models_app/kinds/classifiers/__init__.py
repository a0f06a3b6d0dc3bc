"""Models that predict a label: of a row from its columns, or of a text from its wording."""

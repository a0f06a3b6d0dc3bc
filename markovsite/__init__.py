"""The project: settings, URLs and the `markovsite` command."""

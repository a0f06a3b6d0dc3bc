"""Hidden Markov models. Observations are arrays of (columns, steps), in the form that their emission takes."""

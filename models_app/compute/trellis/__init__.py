"""Inference along sequences of hidden states, from log potentials that need not be normalised."""

from models_app.compute.trellis.filtering import Filtered, forward
from models_app.compute.trellis.potentials import Trellis, log_of
from models_app.compute.trellis.smoothing import Smoothed, smooth
from models_app.compute.trellis.viterbi import Path, viterbi

__all__ = ["Filtered", "Path", "Smoothed", "Trellis", "forward", "log_of", "smooth", "viterbi"]

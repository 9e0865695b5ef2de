"""Text style transfer that leaves everything else alone."""

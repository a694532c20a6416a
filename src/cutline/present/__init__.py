"""Text, figures and pages. This reads results only, and computes no metric."""

"""Terminal text, figures and the HTML report. Nothing here computes a metric."""

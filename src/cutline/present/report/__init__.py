"""Each answer's page, with its templates, styles and scripts."""

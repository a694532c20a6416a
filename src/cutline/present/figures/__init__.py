"""Each answer's Plotly figures. Notebooks and the report draw the same definitions."""

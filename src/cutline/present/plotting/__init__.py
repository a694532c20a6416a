"""Any chart, drawn by Matplotlib. Nothing here knows the kind of answer."""

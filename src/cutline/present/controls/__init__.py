"""The controls of a page, and the data from which its script answers them."""

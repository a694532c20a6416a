"""The one gate that labelled rows pass before any figure is made of them."""

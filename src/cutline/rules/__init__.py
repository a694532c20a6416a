"""Rankings and rules: plain, immutable values that give each row an action."""

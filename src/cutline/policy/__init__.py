"""What a policy holds, and the formats of its file."""

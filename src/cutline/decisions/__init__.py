"""Goals, uncertainty, queues, policies and reviews."""

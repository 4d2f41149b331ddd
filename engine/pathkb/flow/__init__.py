"""The stages, composed into what the commands do."""

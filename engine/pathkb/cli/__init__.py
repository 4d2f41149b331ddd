"""The command line. It parses, delegates to the API, and prints."""

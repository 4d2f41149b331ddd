"""From a model and a walker to proposed facts, with confidence and evidence."""

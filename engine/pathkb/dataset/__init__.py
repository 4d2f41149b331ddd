"""The path export: all that training needs, with no database."""

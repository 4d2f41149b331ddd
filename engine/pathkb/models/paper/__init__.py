"""The systems of Neelakantan, Roth and McCallum (2015). Each classifies a pair by its paths."""

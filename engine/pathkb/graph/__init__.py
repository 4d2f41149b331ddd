"""The graph as the engine sees it: its edges, its vocabulary, and views that hide facts."""

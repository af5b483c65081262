"""How to show a scene: as DOT, through Graphviz, as text, and as a page."""

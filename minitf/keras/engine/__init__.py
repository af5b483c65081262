"""How layers and models work. The public names are in `minitf.keras` and its namespaces."""

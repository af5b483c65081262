"""Still pictures: from the model to boxes and arrows, and from those to DOT or text."""

"""Pictures that each answer one question: of a tensor, an element, a tangent or a batch."""

"""Graph files: GraphDef and MetaGraphDef, out and in."""

"""Running graphs: plans, their passes, `Session` and `function`."""

"""Tasks attempted by a language model. All but the run file need the `agents` extra."""

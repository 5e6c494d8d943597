"""Generated, model-labelled music, for the textures and genres that no corpus covers."""

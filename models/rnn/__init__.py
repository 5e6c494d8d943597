"""Recurrent networks with evolved topologies (GENDALC). Nothing here knows of music."""

"""Melodies written on a staff, as the kernels read them."""

"""Planning an answer, choosing its notes and playing them."""

"""What Sideman plays. Each part reads the context and plans notes in beats."""

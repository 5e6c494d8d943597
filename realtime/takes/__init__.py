"""Recording a performance, and running it through the engine again."""

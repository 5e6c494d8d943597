"""The engine, joined to ports, outputs and files on an asyncio loop."""

"""MQTT, with an embedded broker and Home Assistant's discovery."""

"""Serial ports: opening, polling and probing them, and the sensors that share one."""

"""`runstitch mcp`: the library as read-only tools for a coding agent."""

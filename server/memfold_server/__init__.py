"""The HTTP API, the MCP server, the inspector and the command line."""

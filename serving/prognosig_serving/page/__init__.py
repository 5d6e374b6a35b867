"""The page at /app: its static files, and the routes that only it calls."""

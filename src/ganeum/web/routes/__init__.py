"""The app's routers, one module for each group of pages."""

"""The browser app. Routes parse a request, call the core and render its result."""

"""The labelling app: routes, templates and static files."""

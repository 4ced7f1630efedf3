"""HTTP: routes, bodies, errors, access and metrics. It knows no kernel."""

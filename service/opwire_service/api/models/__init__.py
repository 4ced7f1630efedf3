"""The routes and formats of the models in the server's folder."""

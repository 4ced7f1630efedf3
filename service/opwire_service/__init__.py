"""The opwire server and command line."""

"""How a tree of values travels, in JSON and in safetensors. The client and the server share this code."""

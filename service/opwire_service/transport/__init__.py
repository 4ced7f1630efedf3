"""HTTP/1.1 on httptools, between uvicorn's sockets and the ASGI application.

uvicorn's own protocol class drops the body of a request that offers an upgrade, lets trailers pass for headers, and
limits neither the headers' size nor how long a caller may stall.
"""

"""Arrays in, arrays out. Kernels know neither HTTP nor where their memory and threads come from."""

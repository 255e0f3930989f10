"""Compiles OpenCL C to native code that checks its accesses and counts its work."""
